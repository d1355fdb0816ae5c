#ifndef APR_CPP_RUNTIME_
#define APR_CPP_RUNTIME_
/* While the compiler works out a constant, all code is as it was written. */
#if defined __clang__ ? __clang_major__ >= 9 : __GNUC__ >= 9
#define APR_RUNS_ (!__builtin_is_constant_evaluated())
#else
#define APR_RUNS_ true
#endif
#undef APR_HIT_
#undef APR_ON_
#define APR_HIT_(at) (APR_RUNS_ ? __atomic_store_n(&apr_board_.apr_bytes_[at], 1, 0) : (void)0)
#define APR_ON_(at) (APR_RUNS_ && __builtin_expect(APR_CHOICE_(at) != 0, 0))
#define apr_count_() (APR_RUNS_ && apr_count_())

#if __cplusplus >= 201402L
#define APR_SINCE_14_(...) __VA_ARGS__
#define APR_BEFORE_14_(...)
#define APR_NEEDS_14_
#else
#define APR_SINCE_14_(...)
#define APR_BEFORE_14_(...) __VA_ARGS__
#define APR_NEEDS_14_ static_assert(false, "a constexpr function of C++11 is one return");
#endif

extern "C++" {
template <class apr_t_, class apr_u_> struct apr_same_;
template <class apr_t_> struct apr_same_<apr_t_, apr_t_> { enum { value = 1 }; };
template <class apr_t_> char apr_takes_(apr_t_);

/* What must not vary of an expression that a reference is bound to. */
template <class apr_t_> struct apr_bound_ { typedef apr_t_ type; };

/* Likewise of one that is copied. */
template <class apr_t_> struct apr_copied_ : apr_bound_<apr_t_> {};
template <class apr_t_> struct apr_copied_<const apr_t_> : apr_bound_<apr_t_> {};
template <class apr_t_> struct apr_copied_<apr_t_ &> : apr_copied_<apr_t_> {};
template <class apr_t_> struct apr_copied_<apr_t_ &&> : apr_copied_<apr_t_> {};
template <class apr_t_, __SIZE_TYPE__ apr_n_>
struct apr_copied_<apr_t_ (&)[apr_n_]> : apr_bound_<apr_t_ *> {};

/* Likewise of an argument. An object may be taken by reference, and a number seldom is. */
template <class apr_t_, bool = __is_class(typename apr_copied_<apr_t_>::type)>
struct apr_passed_ : apr_copied_<apr_t_> {};
template <class apr_t_> struct apr_passed_<apr_t_, true> : apr_bound_<apr_t_> {};
}
#endif
