/* Those that always generate code come first. */
#include "jit/runtime_table.h"

#include <fnmatch.h>

#define LIST(...)                 \
	(const char *const[])     \
	{                         \
		__VA_ARGS__, NULL \
	}

const struct pf_runtime pf_runtimes[] = {
	/* A JVM's settings depend on our agent and the way of unwinding: see record/jvm_agent.h. */
	{
		.name = "Java",
		.modules = LIST("libjvm.so"),
		.is_jvm = true,
		.naming_advice = "flamegraph-record, or java -XX:+DumpPerfMapAtExit",
		.unwinding_advice =
			"flamegraph-record --unwind vm, or java -XX:+PreserveFramePointer",
	},
	{
		.name = "node",
		.modules = LIST("node", "nodejs", "libnode.so*"),
		/* The jitdump goes to the working directory; the map serves where that is
		   read-only. */
		.settings = { { "NODE_OPTIONS",
				"--perf-prof --perf-basic-prof --interpreted-frames-native-stack",
				.is_list = true } },
		.naming_advice = "flamegraph-record -- COMMAND, or node --perf-basic-prof "
				 "--interpreted-frames-native-stack",
	},
	{
		.name = ".NET",
		.modules = LIST("libcoreclr.so"),
		/*
		 * .NET 10 breaks off its jitdump at the first block of stubs, unless it lists them
		 * one by one. Only the jitdump has the precompiled methods.
		 */
		.settings = { { "DOTNET_PerfMapEnabled", "1", .rival = "COMPlus_PerfMapEnabled" },
			      { "DOTNET_PerfMapStubGranularity", "2" } },
		.naming_advice = "flamegraph-record -- COMMAND, or DOTNET_PerfMapEnabled=1 and "
				 "DOTNET_PerfMapStubGranularity=2 in its environment",
	},
	{
		.name = "Erlang",
		.modules = LIST("beam.smp", "beam.*.smp"),
		.settings = { { "ERL_AFLAGS", "+JPperf true", .is_list = true } },
		.commands = LIST("erl", "escript", "rebar3", "elixir", "iex", "mix", "gleam"),
		.trial = LIST("+JPperf", "false", "+V"),
		.needs_frame_pointers = true,
		.naming_advice = "ERL_AFLAGS='+JPperf true' in its environment, and frame pointers "
				 "(flamegraph-record --unwind fp)",
		.unwinding_advice = "ERL_AFLAGS='+JPperf true' in its environment, and frame "
				    "pointers (flamegraph-record --unwind fp)",
	},
	{
		.name = "Python",
		.modules = LIST("python3.1[2-9]*", "libpython3.1[2-9]*", "python3.[2-9][0-9]*",
				"libpython3.[2-9][0-9]*"),
		/* Its jitdump is buffered until a clean exit, so it is asked for a map. */
		.settings = { { "PYTHONPERFSUPPORT", "1", .rival = "PYTHON_PERF_JIT_SUPPORT" } },
		.naming_advice = "PYTHONPERFSUPPORT=1 in its environment, and without "
				 "PYTHON_PERF_JIT_SUPPORT or -X perf_jit, which buffer the names",
		.unwinding_advice =
			"PYTHONPERFSUPPORT=1 in its environment, and keep its perf-PID.map",
		.interpreter_advice = "to see its functions, start it with PYTHONPERFSUPPORT=1 in "
				      "its environment, or with -X perf where it has -E or -I",
	},
	{
		.name = "Ruby",
		.modules = LIST("ruby", "ruby[0-9]*", "libruby*.so*"),
		.settings = { { "RUBYOPT", "--yjit-perf", .is_list = true } },
		.commands = LIST("ruby", "bundle", "rake", "rails"),
		.trial = LIST("--yjit-perf", "--yjit-disable", "--disable-gems", "-e", ""),
		.asking_option = "--yjit",
		.asking_variables = { { "RUBYOPT", "--yjit" }, { "RUBY_YJIT_ENABLE", "" } },
		.naming_advice = "RUBYOPT=--yjit-perf in its environment (Ruby 3.3 or later)",
		.unwinding_advice = "RUBYOPT=--yjit-perf in its environment (Ruby 3.3 or later)",
		.interpreter_advice =
			"only methods that YJIT compiles have names: start Ruby 3.3 or "
			"later with RUBYOPT=--yjit-perf, which turns YJIT on",
	},
	{
		.name = "PHP",
		.modules = LIST("php", "php[0-9]*", "php-fpm*", "libphp*.so"),
		.naming_advice = "php -d opcache.jit_debug=16",
		.interpreter_advice =
			"only functions that its JIT compiles have names: start PHP 8 "
			"with -d opcache.enable_cli=1 -d opcache.jit=function -d "
			"opcache.jit_buffer_size=64M -d opcache.jit_debug=16",
	},
	{
		.name = "Python",
		.modules = LIST("python", "python[23]*", "libpython[23]*"),
		.interpreter_advice = "its functions have names from Python 3.12 on: start such a "
				      "release with PYTHONPERFSUPPORT=1 in its environment",
	},
	{
		.name = "Perl",
		.modules = LIST("perl", "perl5*", "libperl.so*"),
		.interpreter_advice = "it has no way to tell perf of its subroutines",
	},
	{
		.name = "Lua",
		.modules = LIST("lua", "lua5*", "liblua5*", "liblua.so*"),
		.interpreter_advice = "it has no way to tell perf of its functions",
	},
	{ 0 },
};

const struct pf_runtime *pf_runtime_of_module(const char *path)
{
	const char *base = pf_path_base(path);
	for (const struct pf_runtime *runtime = pf_runtimes; runtime->name; runtime++)
		for (const char *const *pattern = runtime->modules; *pattern; pattern++)
			if (strncmp(*pattern, base, strcspn(*pattern, "*[")) == 0 &&
			    fnmatch(*pattern, base, 0) == 0)
				return runtime;
	return NULL;
}

const struct pf_runtime *pf_runtime_prefer(const struct pf_runtime *a, const struct pf_runtime *b)
{
	return !a || (b && b < a) ? b : a;
}
