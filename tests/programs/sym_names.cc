// Inlined C++ functions of every kind of scope. Each label probe_NAME marks an address in one.
// Built with -DINLINE='__attribute__((noinline))', the symbol table has the same functions.
#ifndef INLINE
#define INLINE __attribute__((always_inline))
#endif
#define PROBE(name) __asm__ volatile("probe_" #name ": nop")

enum color { red };
struct point {
	int x;
};

namespace
{
INLINE inline void hidden()
{
	PROBE(anonymous);
}

struct local {
	INLINE void method() const
	{
		PROBE(method);
	}
};
} // namespace

namespace outer::nested
{
template <typename T> INLINE static inline void file_local(T)
{
	PROBE(static_template);
}

template <color C> struct box {
	INLINE void operator()(int)
	{
		PROBE(call);
	}
	INLINE const box *operator->() const
	{
		PROBE(arrow);
		return this;
	}
	INLINE ~box()
	{
		PROBE(destructor);
	}
};

} // namespace outer::nested

INLINE static inline void with_lambdas(const point &where, unsigned long count)
{
	[](int) INLINE { PROBE(first_lambda); }(where.x);
	[](const char *, const point &, void (*)(long))
		INLINE { []() INLINE { PROBE(nested_lambda); }(); }("", where, nullptr);
	struct helper {
		INLINE static void run(unsigned long)
		{
			PROBE(local_class);
		}
	};
	helper::run(count);
}

int main()
{
	hidden();
	local().method();
	outer::nested::file_local(1UL);
	outer::nested::box<red> box;
	box(1);
	box.operator->();
	with_lambdas({ 1 }, 2);
	[](double) INLINE { PROBE(main_lambda); }(1);
}
