/* The grammar of JIT names, on lines as their producers write them. */
#include "jit/code_name.h"
#include "jit/java_name.h"
#include "support/support.h"

struct example {
	const char *name, *frames;
};

static void add_frame(void *context, const struct pf_frame_info *info)
{
	struct pf_buf *text = context;
	struct pf_frame frame = { .kind = info->kind, .flags = info->flags };
	pf_buf_printf(text, "%s%.*s", text->len ? " | " : "", (int)info->name_len, info->name);
	if (info->file)
		pf_buf_printf(text, "@%s:%u", info->file, info->line);
	pf_buf_add_string(text, info->kind == PF_KIND_STUB ?
					" [stub]" :
					pf_frame_suffix(&frame, PF_ANNOTATE_JIT));
}

static void check_examples(const struct example *example, enum pf_code_origin origin,
			   uint32_t details)
{
	for (; example->name; example++) {
		PF_AUTO_BUF struct pf_buf text = { 0 };
		struct pf_code_namer namer = { add_frame, &text, .details = details,
					       .origin = origin };
		ck_assert(pf_code_namer_emit(&namer, example->name, strlen(example->name)));
		pf_code_namer_deinit(&namer);
		ck_assert_str_eq(pf_buf_text(&text), example->frames);
	}
}

#define CHECK(origin, details, ...) \
	check_examples((const struct example[]){ __VA_ARGS__, { 0 } }, origin, details)

START_TEST(every_form_of_a_method_has_one_spelling)
{
	static const char *const forms[] = {
		"long acme.Engine.caller(long)",
		"long[][] acme.Engine.caller(int[], a.B)",
		"class java.lang.String acme.Engine.caller(class a.B)",
		"Lacme/Engine;::caller",
		"Lacme/Engine;::caller_[j]",
		"Lacme/Engine;::caller(J)J",
		"Lacme/Engine;caller(La/B;)La/B;",
		"acme.Engine::caller(Engine.java:5)_[j]",
		"acme.Engine::caller(Engine.java:-1)",
		"acme/Engine.caller",
		"acme/Engine:::caller",
		"acme/Engine.caller(La/B|)V",
		"acme.Engine.caller",
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(forms); i++) {
		CHECK(PF_ORIGIN_JVM, 0, { forms[i], "acme.Engine.caller_[j]" });
		ck_assert_msg(pf_code_name_is_jvm(forms[i], strlen(forms[i])), "%s", forms[i]);
	}
}
END_TEST

START_TEST(odd_classes_and_methods)
{
	CHECK(PF_ORIGIN_JVM, 0, { "void Demo.main(java.lang.String[])", "Demo.main_[j]" },
	      { "LDemo;::main", "Demo.main_[j]" }, { "LI;::f", "I.f_[j]" },
	      { "Lexer::next", "Lexer.next_[j]" }, { "LLexer:::next", "Lexer.next_[j]" },
	      { "Handler::run", "Handler.run_[j]" }, { "int I.f()", "I.f_[j]" },
	      { "void a.B$C.<init>()", "a.B$C.<init>_[j]" },
	      { "La/B;::<clinit>", "a.B.<clinit>_[j]" },
	      { "void a.BKt.adds in order-impl(int)", "a.BKt.adds in order-impl_[j]" },
	      { "void Demo.lambda$main$1(long)", "Demo.lambda$main$1_[j]" },
	      { "void Demo$1.run()", "Demo$1.run_[j]" });
}
END_TEST

START_TEST(hidden_classes_lose_addresses_and_counters)
{
	static const char *const forms[] = {
		"void Demo$$Lambda$3/0x00007f2788001800.run()",
		"void Demo$$Lambda/0x0000000051041800.run()",
		"Demo$$Lambda$1.0x00007f4f28000a08.run",
		"Demo$$Lambda$82+0x00007fe8d4007a08/992802731.run",
		"Demo$$Lambda$82+0x00007fe8d4007a08.992802731.run",
		"LDemo$$Lambda$1/1831932724;::run",
		"LDemo$$Lambda$14.0x0000000800c01000;::run",
		"LDemo$$Lambda$7;::run",
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(forms); i++)
		CHECK(PF_ORIGIN_JVM, 0, { forms[i], "Demo$$Lambda.run_[j]" });
	CHECK(PF_ORIGIN_JVM, 0,
	      { "java/lang/invoke/LambdaForm$DMH.0x00007f690c000400.<clinit>_[0]",
		"java.lang.invoke.LambdaForm$DMH.<clinit>_[0]" });
}
END_TEST

START_TEST(inline_chains_unfold)
{
	static const char both[] = "a.E.f_[j] | a.E.g_[i]";
	CHECK(PF_ORIGIN_JVM, 0, { "La/E;::g in La/E;::f", both },
	      { "La/E;::g(J)J in La/E;::f(J)J", both }, { "La/E;::f_[j]->La/E;::g_[i]", both },
	      { "La/E;::f->La/E;::g", both }, { "La/E;::f_[j];La/E;::g_[i]", both },
	      { "La/E;::f;La/E;::g", both }, { "La/E;::f(La/B;)La/B;;La/E;::g()V", both },
	      { "La/E;::f()La/B;_[j]->La/E;::g()V_[i]", both },
	      { "a.E::f(E.java:5)_[j]->a.E::g(E.java:4)_[i]", both },
	      { "a.E.f_[1]->a.E.<init>_[i]->a.E.h_[i]", "a.E.f_[1] | a.E.<init>_[i] | a.E.h_[i]" },
	      { "any text_[j]->more_[i]", "any text_[j] | more_[i]" });
	CHECK(PF_ORIGIN_JVM, PF_DETAIL_NO_INLINE, { "La/E;::f_[j]->La/E;::g_[i]", "a.E.f_[j]" },
	      { "La/E;::g in La/E;::f", "a.E.f_[j]" });
	CHECK(PF_ORIGIN_JVM, PF_DETAIL_POSITIONS,
	      { "a.E::f(E.java:5)_[j]->a.E::g(G.kt:41)_[i]",
		"a.E.f@E.java:5_[j] | a.E.g@G.kt:41_[i]" });
}
END_TEST

START_TEST(signatures_have_one_spelling)
{
	static const char want[] = "a.E.f(long, java.lang.String[][], boolean)_[j]";
	CHECK(PF_ORIGIN_JVM, PF_DETAIL_SIGNATURES,
	      { "void a.E.f(long, java.lang.String[][], boolean)", want },
	      { "La/E;::f(J[[Ljava/lang/String;Z)V", want },
	      { "void a.E.f(long, class java.lang.String[][], boolean)", want },
	      { "La/E;::f()V", "a.E.f()_[j]" }, { "La/E;::f", "a.E.f_[j]" });
}
END_TEST

START_TEST(what_else_a_jvm_writes_is_a_stub)
{
	static const char *const stubs[] = {
		"Interpreter",
		"I2C/C2I adapters",
		"I2C/C2I adapters(0xbe)",
		"StubRoutines (1)",
		"new_instance Runtime1 stub",
		"C2 Runtime new_array",
		"call_stub",
		"org::apache::f",
		"flush_icache_stub",
		"/usr/lib/libz.so.1",
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(stubs); i++) {
		PF_AUTO_FREE char *want = pf_string_format("%s [stub]", stubs[i]);
		CHECK(PF_ORIGIN_JVM, 0, { stubs[i], want });
	}
}
END_TEST

START_TEST(hotspots_own_stubs_tell_of_a_jvm)
{
	static const char *const stubs[] = {
		"Interpreter",		"I2C/C2I adapters(0xbe)",
		"StubRoutines (1)",	"new_instance Runtime1 stub",
		"C2 Runtime new_array", "call_stub",
		"vtable stub",
	};
	static const char *const others[] = { "Interpreter2", "org::apache::f",
					      "RegExp:a Runtime1 stub" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(stubs); i++)
		ck_assert_msg(pf_code_name_is_jvm(stubs[i], strlen(stubs[i])), "%s", stubs[i]);
	for (size_t i = 0; i < PF_ARRAY_SIZE(others); i++)
		ck_assert_msg(!pf_code_name_is_jvm(others[i], strlen(others[i])), "%s", others[i]);
}
END_TEST

START_TEST(other_runtimes_names_stay_whole)
{
	for (enum pf_code_origin origin = PF_ORIGIN_JVM; origin <= PF_ORIGIN_OTHER; origin++)
		CHECK(origin, 0, { "JS:*hot /app/t.js:1:13", "JS:*hot /app/t.js:1:13_[j]" },
		      { "JS:*'hot /app/t.js:1:13", "JS:*hot /app/t.js:1:13_[j]" },
		      { "JS:+' /app/it's.js:1:1", "JS:+ /app/it's.js:1:1_[j]" },
		      { "JS:^hot /app/t.js:1:13", "JS:^hot /app/t.js:1:13_[j]" },
		      { "JS:~hot /app/t.js:1:13", "JS:~hot /app/t.js:1:13_[0]" },
		      { "Builtin:ArrayPush", "Builtin:ArrayPush [stub]" },
		      { "BytecodeHandler:Add", "BytecodeHandler:Add [stub]" },
		      { "RegExp:a;b->(c|d)+", "RegExp:a;b->(c|d)+_[j]" },
		      { "RegExp:a_[j]->b_[i]", "RegExp:a_[j]->b_[i]_[j]" },
		      { "py::K.hot:/app/t.py", "py::K.hot:/app/t.py_[j]" });
	CHECK(PF_ORIGIN_OTHER, 0, { "trace_7", "trace_7_[j]" }, { "wasm::add", "wasm::add_[j]" },
	      { "f_[0]", "f_[0]" });
	ck_assert(!pf_code_name_is_jvm("wasm::add", strlen("wasm::add")));
}
END_TEST

START_TEST(classes_alone)
{
	static const struct example examples[] = {
		{ "[B", "byte[]" },
		{ "[[Ljava/lang/String;", "java.lang.String[][]" },
		{ "Lacme/Engine;", "acme.Engine" },
		{ "List", "List" },
		{ "B", "B" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(examples); i++) {
		PF_AUTO_BUF struct pf_buf text = { 0 };
		pf_java_add_class(&text, examples[i].name, strlen(examples[i].name));
		ck_assert_str_eq(text.data, examples[i].frames);
	}
}
END_TEST

START_TEST(modules_of_generated_code)
{
	ck_assert(pf_code_name_is_module("/tmp/perf-12.map"));
	ck_assert(pf_code_name_is_module("/a/jitted-12-345.so"));
	ck_assert(!pf_code_name_is_module("/a/jitted-code.so"));
	ck_assert(!pf_code_name_is_module("/tmp/perf-12.map/libc.so"));
}
END_TEST

PF_TEST_SUITE("jit_names", every_form_of_a_method_has_one_spelling, odd_classes_and_methods,
	      hidden_classes_lose_addresses_and_counters, inline_chains_unfold,
	      signatures_have_one_spelling, what_else_a_jvm_writes_is_a_stub,
	      hotspots_own_stubs_tell_of_a_jvm, other_runtimes_names_stay_whole, classes_alone,
	      modules_of_generated_code)
