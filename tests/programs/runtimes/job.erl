%% erl -noshell -run job main MILLISECONDS: spends that much CPU time in boot;hot.
-module(job).
-export([main/1]).

hot(0, Total) -> Total;
hot(N, Total) -> hot(N - 1, Total + N * N rem 7).

cpu_ms() -> element(1, statistics(runtime)).

boot(Until, Sum) ->
    case cpu_ms() < Until of
        true -> boot(Until, Sum + hot(1000000, 0));
        false -> Sum
    end.

main([Milliseconds]) ->
    boot(cpu_ms() + list_to_integer(Milliseconds), 0),
    halt().
