# job.rb SECONDS: spends that much CPU time in boot;hot.
def hot
  total = i = 0
  while i < 10_000
    total += i * i
    i += 1
  end
end

def boot(seconds)
  last = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + seconds
  hot while Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) < last
end

boot(ARGV[0].to_f)
