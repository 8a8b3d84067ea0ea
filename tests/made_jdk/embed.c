// Embeds the VM that it is linked with. Its argument says how the VM is to end: destroy, exit or abort.
#include <jni.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static JavaVM *vm;
static int logged;

static jint JNICALL on_print(FILE *stream, const char *format, va_list arguments) {
    char text[4096];
    (void)stream;
    int length = vsnprintf(text, sizeof text, format, arguments);
    logged |= strstr(text, "Pause Full") != NULL;
    return length;
}

static void JNICALL on_exit_hook(jint status) { printf("exit hook %d\n", status); }

static void JNICALL on_abort(void) { printf("abort hook\n"); }

static jint JNICALL twice(JNIEnv *env, jclass class, jint number) {
    (void)env, (void)class;
    return 2 * number;
}

static int count_vms(void) {
    JavaVM *found = NULL;
    jsize count = -1;
    JNI_GetCreatedJavaVMs(&found, 1, &count);
    return count == 1 && found != vm ? -1 : count;
}

static void call(JNIEnv *env, const char *name) {
    jclass class = (*env)->FindClass(env, "Embedded");
    (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, name, "()V"));
    (*env)->ExceptionDescribe(env);
}

static void *visit(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs details = {JNI_VERSION_1_8, "visitor", NULL};
    printf("attach %d\n", (*vm)->AttachCurrentThread(vm, (void **)&env, &details));
    call(env, "greet");
    printf("detach %d\n", (*vm)->DetachCurrentThread(vm));
    return unused;
}

int main(int count, char **words) {
    JNIEnv *env;
    setbuf(stdout, NULL);
    JavaVMOption options[] = {
        {"vfprintf", (void *)on_print}, {"exit", (void *)on_exit_hook}, {"abort", (void *)on_abort},
        {"-Xlog:gc", NULL}, {"-Xmx32m", NULL}, {"-Dgiven=a b", NULL}, {words[count - 1], NULL}, {"-XX:+Unheard", NULL},
    };
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, sizeof options / sizeof *options, options, JNI_FALSE};
    printf("default arguments %d, VMs %d\n", JNI_GetDefaultJavaVMInitArgs(&arguments), count_vms());
    // HotSpot forgets the class path if it is given a second try.
    if (strcmp(words[1], "abort") == 0) printf("unknown option %d\n", JNI_CreateJavaVM(&vm, (void **)&env, &arguments));
    arguments.ignoreUnrecognized = JNI_TRUE;
    printf("create %d\n", JNI_CreateJavaVM(&vm, (void **)&env, &arguments));
    JavaVM *second;
    JNIEnv *other;
    printf("VMs %d\n", count_vms());

    JNINativeMethod method = {"twice", "(I)I", (void *)twice};
    (*env)->RegisterNatives(env, (*env)->FindClass(env, "Embedded"), &method, 1);
    call(env, "work");
    printf("logged through the hook %d\n", logged);
    pthread_t visitor;
    pthread_create(&visitor, NULL, visit, NULL);
    pthread_join(visitor, NULL);
    printf("create again %d\n", JNI_CreateJavaVM(&second, (void **)&other, &arguments));

    if (strcmp(words[1], "exit") == 0) call(env, "exit");
    if (strcmp(words[1], "abort") == 0) (*env)->FatalError(env, "on purpose");
    call(env, "linger");
    printf("destroy %d\n", (*vm)->DestroyJavaVM(vm));
    printf("VMs %d, environment %d\n", count_vms(), (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8));
    printf("create after %d\n", JNI_CreateJavaVM(&second, (void **)&other, &arguments) != JNI_OK);
    return 0;
}
