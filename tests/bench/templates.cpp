// Deeply inlined standard-library code, built without frame pointers.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

int main(int argc, char **argv)
{
	using clock = std::chrono::steady_clock;
	const auto stop = clock::now() + std::chrono::seconds(argc > 1 ? std::atoi(argv[1]) : 1);
	std::mt19937 random(1);
	size_t total = 0;
	while (clock::now() < stop) {
		std::vector<std::string> lines;
		for (int i = 0; i < 500; i++) {
			std::ostringstream line;
			line << "key" << random() % 300 << '=' << random() * 0.5;
			lines.push_back(line.str());
		}
		std::sort(lines.begin(), lines.end());
		const std::regex pair("([a-z]+[0-9]+)=(.*)");
		std::map<std::string, std::vector<double>> values;
		std::unordered_map<std::string, int> counts;
		for (const auto &line : lines)
			if (std::smatch match; std::regex_match(line, match, pair)) {
				values[match[1]].push_back(std::stod(match[2]));
				counts[match[1]]++;
			}
		total += values.size() + counts.size();
	}
	return total == 0;
}
