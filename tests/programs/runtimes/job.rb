# job.rb SECONDS: spends that much CPU time in boot;hot.
def hot
  total = i = 0
  while i < 10_000
    total += i * i
    i += 1
  end
end

def boot(seconds)
  hot while Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID) < seconds
end

boot(ARGV[0].to_f)
