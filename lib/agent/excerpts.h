/*
 * Picks the instructions that a walker needs: those that build, remove or shift a frame. The walker
 * gives them their meaning, so it does no harm to pick too many.
 */
#pragma once

#include "base/buf.h"

/* Each appends excerpts of the @size bytes at @code to @part. */
void pf_agent_excerpt_method(struct pf_buf *part, const uint8_t *code, size_t size, size_t entry);
void pf_agent_excerpt_stub(struct pf_buf *part, const uint8_t *code, size_t size,
			   bool is_interpreter);
