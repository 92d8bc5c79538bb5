#if defined(__cplusplus) || defined(__STDC_VERSION__)
/* Is called when a routine that returns no status could not do its work, on the thread that called the routine.
   `name` is the kernel that was refused or the function that failed, and `code` is its error. The strings last until
   the handler returns. The routine's results are invalid. */
typedef void (*magma_build_error_handler_t)(const char* name, int code, const char* message);

/* Sets the handler for all threads, and returns the previous one. A null pointer stands for the default, which prints
   the message and calls abort(). */
#ifdef __cplusplus
extern "C"
#endif
magma_build_error_handler_t magma_build_set_error_handler(magma_build_error_handler_t handler);
#endif
