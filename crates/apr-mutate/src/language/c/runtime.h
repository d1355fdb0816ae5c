#ifndef APR_RUNTIME_
#define APR_RUNTIME_
/* One board for each executable or shared library. The file is mapped over it, so a probe is one
   store to a known address, and without the file the probes write to ordinary memory. */
#define APR_SHARED_ __attribute__((__weak__, __visibility__("hidden")))
#ifdef __x86_64__
#define APR_PAGE_ 4096
#else
#define APR_PAGE_ 65536
#endif
#ifdef __cplusplus
extern "C" {
#endif
union apr_board_type_ {
    unsigned char apr_bytes_[(@LEN@ / APR_PAGE_ + 1) * APR_PAGE_];
    unsigned short apr_choices_[@LEN@ / 2];
    __UINT64_TYPE__ apr_loops_[@LEN@ / 8];
};
APR_SHARED_ __attribute__((__aligned__(APR_PAGE_))) union apr_board_type_ apr_board_;
APR_SHARED_ int apr_opened_;
#define APR_HIT_(at) __atomic_store_n(&apr_board_.apr_bytes_[at], 1, 0)
#define APR_CHOICE_(at) __atomic_load_n(&apr_board_.apr_choices_[at / 2], 0)
#define APR_ON_(at) __builtin_expect(APR_CHOICE_(at) != 0, 0)

/* System calls are made directly where possible: they need no header, leave errno alone, and
   bypass the project's own mocks. */
#if defined __linux__ && defined __x86_64__ && defined __LP64__
#define APR_DIRECT_
static long apr_call_(long apr_n_, long apr_a_, long apr_b_, long apr_c_, long apr_d_, long apr_e_)
{
    __asm__ __volatile__("movq %4, %%r10; movq %5, %%r8; xorl %%r9d, %%r9d; syscall"
                         : "+a"(apr_n_)
                         : "D"(apr_a_), "S"(apr_b_), "d"(apr_c_), "r"(apr_d_), "r"(apr_e_)
                         : "rcx", "r8", "r9", "r10", "r11", "memory");
    return apr_n_;
}
#define APR_OPEN_(path) apr_call_(257, -100, (long)path, 2, 0, 0)
#define APR_SIZE_(file) apr_call_(8, file, 0, 2, 0, 0)
#define APR_MAP_(file) apr_call_(9, (long)&apr_board_, @LEN@, 3, 0x11, file)
#define APR_CLOSE_(file) apr_call_(3, file, 0, 0, 0, 0)
#define APR_EXIT_() apr_call_(231, @STATUS@, 0, 0, 0, 0)
#else
extern int apr_open_(const char *, int, ...) __asm__("open");
extern long apr_lseek_(int, long, int) __asm__("lseek");
extern void *apr_mmap_(void *, unsigned long, int, int, int, long) __asm__("mmap");
extern int apr_close_(int) __asm__("close");
extern void apr_exit_(int) __asm__("_exit");
extern int *apr_errno_(void) __asm__("__errno_location");
#define APR_OPEN_(path) apr_open_(path, 2)
#define APR_SIZE_(file) apr_lseek_(file, 0, 2)
#define APR_MAP_(file) apr_mmap_(&apr_board_, @LEN@, 3, 0x11, file, 0)
#define APR_CLOSE_(file) apr_close_(file)
#define APR_EXIT_() apr_exit_(@STATUS@)
#endif

__attribute__((__constructor__(101))) static void apr_start_(void)
{
#ifndef APR_DIRECT_
    int apr_saved_ = *apr_errno_();
#endif
    long apr_file_ = apr_opened_ ? -1 : APR_OPEN_("@PATH@");
    apr_opened_ = 1;
    if (apr_file_ >= 0) {
        if (APR_SIZE_(apr_file_) >= @LEN@)
            APR_MAP_(apr_file_);
        APR_CLOSE_(apr_file_);
    }
#ifndef APR_DIRECT_
    *apr_errno_() = apr_saved_;
#endif
}

APR_SHARED_ int apr_count_(void)
{
    __UINT64_TYPE__ apr_done_ = __atomic_load_n(&apr_board_.apr_loops_[0], 0) + 1;
    __UINT64_TYPE__ apr_last_ = __atomic_load_n(&apr_board_.apr_loops_[1], 0);
    __atomic_store_n(&apr_board_.apr_loops_[0], apr_done_, 0);
    if (apr_last_ && apr_done_ >= apr_last_) {
        APR_HIT_(@STOPPED@);
        APR_EXIT_();
    }
    return 0;
}
#ifdef __cplusplus
}
#endif
#endif
