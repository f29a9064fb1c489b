/* A table as text. Each appends whole lines, and no NUL. docs/top.md describes the formats. */
#pragma once

#include "query/table.h"

/* For a terminal: aligned, and shortened to fit. */
void pf_table_add_text(const struct pf_table *table, struct pf_buf *text);
void pf_table_add_tsv(const struct pf_table *table, struct pf_buf *text);
void pf_table_add_json(const struct pf_table *table, struct pf_buf *text);
