/* An EGL driver that is Mesa's, but rewrites libglvnd's stubs to skip its table, as NVIDIA's does. The stub that the
 * variable STRANGE_STUB names begins with an instruction that glprof cannot move. */
#include <dlfcn.h>
#include <glvnd/libeglabi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *(*get_function)(const char *name);

static GLboolean is_supported(int type, int stub_bytes)
{
    return stub_bytes >= 32;
}

static GLboolean rewrite(int type, int stub_bytes, DispatchPatchLookupStubOffset find_stub)
{
    for (const char **name = (const char *[]){"glClear", "glDepthMask", "glFrontFace", NULL}; *name; name++) {
        void *stub, *function = get_function(*name);
        const void *runs_at;
        if (!find_stub(*name, &stub, &runs_at))
            continue;
        int is_strange = getenv("STRANGE_STUB") && strcmp(getenv("STRANGE_STUB"), *name) == 0;
#if defined(__x86_64__)
        char *end = mempcpy(stub, "\xfc", is_strange); /* cld */
        end = mempcpy(mempcpy(end, "\x49\xbb", 2), &function, 8); /* movabs $function, %r11 */
        end = mempcpy(end, "\x41\xff\xe3", 3);                    /* jmp *%r11 */
#else
        char *end = mempcpy(stub, (uint32_t[]){0x5400002e}, 4 * is_strange); /* b.al to the next */
        end = mempcpy(mempcpy(end, (uint32_t[]){0x58000050, 0xd61f0200}, 8), &function, 8); /* ldr x16; br x16 */
#endif
        __builtin___clear_cache(stub, end);
    }
    fputs("rewritten\n", stderr);
    return GL_TRUE;
}

EGLBoolean __egl_Main(uint32_t version, const __EGLapiExports *exports, __EGLvendorInfo *vendor, __EGLapiImports *imports)
{
    __PFNEGLMAINPROC mesa_main = dlsym(dlopen("libEGL_mesa.so.0", RTLD_LAZY), "__egl_Main");
    EGLBoolean is_loaded = mesa_main(version, exports, vendor, imports);
    get_function = imports->getProcAddress;
    imports->isPatchSupported = is_supported;
    imports->initiatePatch = rewrite;
    return is_loaded;
}
