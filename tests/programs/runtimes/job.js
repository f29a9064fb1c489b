// job.js SECONDS: spends that much CPU time in boot;hot.
/** @param {number} total */
function hot(total) {
  for (let i = 0; i < 1e6; i++) total = (total * 31 + i) | 0; // the hot line
  return total;
}

/** @param {number} seconds */
function boot(seconds) {
  const start = process.cpuUsage();
  for (let total = 0; process.cpuUsage(start).user < seconds * 1e6; ) total = hot(total);
}

boot(Number(process.argv[2]));
