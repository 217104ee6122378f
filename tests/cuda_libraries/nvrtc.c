/* Stands in for NVRTC. It refuses every source, with a log that gives its version and options.
   The test defines MAJOR, MINOR, and ARCHITECTURES as a list of compute capabilities. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static const int architectures[] = {ARCHITECTURES};
static char log_text[1024];

int nvrtcVersion(int *major, int *minor) { *major = MAJOR; *minor = MINOR; return 0; }
int nvrtcGetNumSupportedArchs(int *count) {
    *count = sizeof architectures / sizeof(int);
    return 0;
}
int nvrtcGetSupportedArchs(int *all) { memcpy(all, architectures, sizeof architectures); return 0; }
int nvrtcCreateProgram(void **program, const char *source, const char *name,
                       int count, void *headers, void *names) {
    *program = log_text;
    return 0;
}
int nvrtcAddNameExpression(void *program, const char *name) { return 0; }
int nvrtcGetProgramLogSize(void *program, size_t *bytes) {
    *bytes = strlen(log_text) + 1;
    return 0;
}
int nvrtcGetProgramLog(void *program, char *log) { strcpy(log, log_text); return 0; }

int nvrtcCompileProgram(void *program, int count, const char **options) {
    enum { COMPILATION = 6, BUILTIN_OPERATION_FAILURE = 7 };
    /* The real library opens its built-in headers by bare name too. */
    sprintf(log_text, "libnvrtc-builtins.so.%d.%d", MAJOR, MINOR);
    if (!dlopen(log_text, RTLD_LAZY)) {
        strcat(log_text, " is missing");
        return BUILTIN_OPERATION_FAILURE;
    }
    sprintf(log_text, "compiled by %d.%d with", MAJOR, MINOR);
    for (int i = 0; i < count; i++) strcat(strcat(log_text, " "), options[i]);
    strcat(log_text, ".");
    return COMPILATION;
}
