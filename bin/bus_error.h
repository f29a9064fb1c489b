/* Recordings and binaries are mapped, so one that is cut short while we read it raises SIGBUS. */
#pragma once

/*
 * Makes that an error which names the file. An output that is not committed has no name, and goes.
 */
void pf_cli_catch_bus_errors(void);
