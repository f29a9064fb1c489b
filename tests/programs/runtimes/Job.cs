// Job SECONDS: spends that much CPU time in Boot;Hot, part of it in the precompiled library.
using System;
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class Job
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Hot()
    {
        long total = 0;
        for (long i = 0; i < 100000; i++)
            total += i * i % 7 + i.ToString().Length;
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Boot(double seconds)
    {
        double end = Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds + seconds;
        while (Process.GetCurrentProcess().TotalProcessorTime.TotalSeconds < end)
            Hot();
    }

    static void Main(string[] args) => Boot(double.Parse(args[0]));
}
