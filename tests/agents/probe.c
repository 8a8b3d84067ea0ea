// A native agent that prints what it is told of the program Probed.
#include <jvmti.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRY(function, ...) (*ti)->function(ti, __VA_ARGS__)
#define DO(function, ...) check(#function, TRY(function, __VA_ARGS__))

static jvmtiEnv *ti;
static atomic_int compiled, started, finished, freed;
static jobject watched;

static void check(const char *what, jvmtiError error) {
    if (error != JVMTI_ERROR_NONE) printf("%s failed with %d\n", what, error);
}

static char *name_of(jmethodID method) {
    char *name = "?";
    DO(GetMethodName, method, &name, NULL, NULL);
    return name;
}

static char *signature_of(jclass class) {
    char *signature = "?";
    DO(GetClassSignature, class, &signature, NULL);
    return signature;
}

static void about_thread(const char *event, jthread thread) {
    jvmtiThreadInfo info;
    DO(GetThreadInfo, thread, &info);
    if (strcmp(info.name, "probed") == 0) printf("%s of %s, priority %d\n", event, info.name, info.priority);
}

static void about_class(const char *event, jclass class) {
    if (strncmp(signature_of(class), "LProbed$N", 9) == 0) printf("%s %s\n", event, signature_of(class));
}

static void about_monitor(const char *event, JNIEnv *env, jobject monitor, long detail) {
    if ((*env)->IsSameObject(env, monitor, watched)) printf("%s %ld\n", event, detail);
}

static int is_trouble(JNIEnv *env, jobject thrown) {
    return strcmp(signature_of((*env)->GetObjectClass(env, thrown)), "LProbed$Trouble;") == 0;
}

static void on_start(jvmtiEnv *_, JNIEnv *env) { puts("start"); }
static void on_init(jvmtiEnv *_, JNIEnv *env, jthread thread) { puts("init"); }
static void on_death(jvmtiEnv *_, JNIEnv *env) { puts("death"); }
static void on_thread_start(jvmtiEnv *_, JNIEnv *env, jthread thread) { about_thread("start", thread); }
static void on_thread_end(jvmtiEnv *_, JNIEnv *env, jthread thread) { about_thread("end", thread); }
static void on_load(jvmtiEnv *_, JNIEnv *env, jthread thread, jclass class) { about_class("load", class); }
static void on_prepare(jvmtiEnv *_, JNIEnv *env, jthread thread, jclass class) { about_class("prepare", class); }
static void on_wait(jvmtiEnv *_, JNIEnv *env, jthread t, jobject it, jlong ms) { about_monitor("wait", env, it, ms); }
static void on_woken(jvmtiEnv *_, JNIEnv *env, jthread t, jobject it, jboolean late) { about_monitor("woken", env, it, late); }
static void on_contend(jvmtiEnv *_, JNIEnv *env, jthread t, jobject it) { about_monitor("contend", env, it, 0); }
static void on_entered(jvmtiEnv *_, JNIEnv *env, jthread t, jobject it) { about_monitor("entered", env, it, 0); }
static void on_collecting(jvmtiEnv *_) { started++; }
static void on_collected(jvmtiEnv *_) { finished++; }
static void on_free(jvmtiEnv *_, jlong tag) { freed += tag; }

static void on_exhausted(jvmtiEnv *_, JNIEnv *env, jint flags, const void *reserved, const char *what) {
    printf("exhausted %d %s\n", flags, what);
}

static void on_throw(jvmtiEnv *_, JNIEnv *env, jthread t, jmethodID method, jlocation at, jobject thrown,
                     jmethodID catcher, jlocation handler) {
    if (is_trouble(env, thrown)) printf("%s@%ld throws to %s@%ld\n", name_of(method), at, name_of(catcher), handler);
}

static void on_catch(jvmtiEnv *_, JNIEnv *env, jthread t, jmethodID method, jlocation at, jobject thrown) {
    if (is_trouble(env, thrown)) printf("%s@%ld catches\n", name_of(method), at);
}

static void on_code(jvmtiEnv *_, jmethodID method, jint size, const void *code, jint length,
                    const jvmtiAddrLocationMap *map, const void *more) {
    if (size > 0 && code != NULL && strcmp(name_of(method), "caller") == 0) compiled = 1;
}

JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    if (strcmp(options, "fail") == 0 || (*vm)->GetEnv(vm, (void **) &ti, JVMTI_VERSION_11) != JNI_OK) return JNI_ERR;
    jvmtiCapabilities wanted = {
        .can_tag_objects = 1, .can_get_line_numbers = 1, .can_get_source_file_name = 1, .can_get_bytecodes = 1,
        .can_generate_exception_events = 1, .can_generate_monitor_events = 1, .can_generate_object_free_events = 1,
        .can_generate_garbage_collection_events = 1, .can_generate_compiled_method_load_events = 1,
        .can_generate_resource_exhaustion_heap_events = 1,
    };
    jvmtiEventCallbacks callbacks = {
        .VMStart = on_start, .VMInit = on_init, .VMDeath = on_death, .ThreadStart = on_thread_start,
        .ThreadEnd = on_thread_end, .ClassLoad = on_load, .ClassPrepare = on_prepare, .Exception = on_throw,
        .ExceptionCatch = on_catch, .MonitorWait = on_wait, .MonitorWaited = on_woken, .ObjectFree = on_free,
        .MonitorContendedEnter = on_contend, .MonitorContendedEntered = on_entered, .CompiledMethodLoad = on_code,
        .GarbageCollectionStart = on_collecting, .GarbageCollectionFinish = on_collected,
        .ResourceExhausted = on_exhausted,
    };
    DO(AddCapabilities, &wanted);
    DO(SetEventCallbacks, &callbacks, sizeof callbacks);
    for (size_t index = 0; index < sizeof callbacks / sizeof(void *); index++) {
        void *callback;
        memcpy(&callback, (char *) &callbacks + index * sizeof callback, sizeof callback);
        if (callback) DO(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_MIN_EVENT_TYPE_VAL + index, NULL);
    }
    char *value;
    jthread *threads;
    jint count;
    DO(GetSystemProperty, "java.vm.version", &value);
    printf("loaded with %s on %.2s, too early %d\n", options, value, TRY(GetAllThreads, &count, &threads));
    return JNI_OK;
}

JNIEXPORT void Agent_OnUnload(JavaVM *vm) { puts("unloaded"); }

JNIEXPORT jboolean Java_Probed_wasCompiled(JNIEnv *env, jclass probed) { return compiled; }
JNIEXPORT void Java_Probed_watch(JNIEnv *env, jclass probed, jobject it) { watched = (*env)->NewGlobalRef(env, it); }
JNIEXPORT void Java_Probed_tag(JNIEnv *env, jclass probed, jobject it, jlong tag) { DO(SetTag, it, tag); }

JNIEXPORT void Java_Probed_showStack(JNIEnv *env, jclass probed) {
    jvmtiFrameInfo frames[8];
    jvmtiStackInfo *stacks;
    jint count, state;
    DO(GetStackTrace, NULL, 0, 8, frames, &count);
    for (int i = 0; i < count; i++) printf("at %s@%ld\n", name_of(frames[i].method), frames[i].location);
    DO(GetAllStackTraces, 2, &stacks, &count);
    for (int i = 0; i < count; i++) {
        if (stacks[i].frame_count < 2 || stacks[i].frame_buffer[1].method != frames[1].method) continue;
        DO(GetThreadState, stacks[i].thread, &state);
        printf("among all, in state %x\n", state & JVMTI_JAVA_LANG_THREAD_STATE_MASK);
    }
}

JNIEXPORT void Java_Probed_describe(JNIEnv *env, jclass probed, jclass class) {
    jint count, lines, bytes, modifiers;
    jfieldID *fields;
    jmethodID *methods;
    jvmtiLineNumberEntry *table;
    unsigned char *code;
    char *name, *type;
    DO(GetClassFields, class, &count, &fields);
    for (int i = 0; i < count; i++) {
        DO(GetFieldName, class, fields[i], &name, &type, NULL);
        DO(GetFieldModifiers, class, fields[i], &modifiers);
        printf("field %s %s %x\n", name, type, modifiers);
    }
    DO(GetSourceFileName, class, &name);
    DO(GetClassMethods, class, &count, &methods);
    DO(GetLineNumberTable, methods[0], &lines, &table);
    DO(GetBytecodes, methods[0], &bytes, &code);
    printf("%s in %s:%d has %d lines and %d bytes\n", name_of(methods[0]), name, table[0].line_number, lines, bytes);
}

JNIEXPORT void Java_Probed_collect(JNIEnv *env, jclass probed) {
    int before = finished;
    for (int tries = 0; tries < 500 && freed == 0; tries++) {
        check("ForceGarbageCollection", (*ti)->ForceGarbageCollection(ti));
        usleep(10000);
    }
    printf("freed %d, collected %d\n", freed, finished > before && started >= finished);
}

// Heaps are walked in any order, so these add up what they see.
static jint on_object(jlong class_tag, jlong size, jlong *tag, jint length, void *sums) {
    ((long *) sums)[0] += 100 + *tag;
    return 0;
}

static jint on_primitive(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag, jlong *tag,
                         jvalue value, jvmtiPrimitiveType type, void *sums) {
    ((long *) sums)[1] += 1000 * info->field.index + value.i;
    return 0;
}

static jint on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                         jlong from_class_tag, jlong size, jlong *tag, jlong *from_tag, jint length, void *sums) {
    if (kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL && *tag == 4) ((long *) sums)[1] = (long) info->stack_local.method;
    if (kind != JVMTI_HEAP_REFERENCE_FIELD) return 0;
    ((long *) sums)[0] += 100 * info->field.index + *from_tag;
    return JVMTI_VISIT_OBJECTS;
}

JNIEXPORT void Java_Probed_walk(JNIEnv *env, jclass probed, jobject start, jclass class) {
    long all[2] = {0}, reached[2] = {0}, roots[2] = {0};
    jvmtiHeapCallbacks each = {.heap_iteration_callback = on_object, .primitive_field_callback = on_primitive};
    jvmtiHeapCallbacks following = {.heap_reference_callback = on_reference};
    DO(IterateThroughHeap, 0, class, &each, all);
    DO(FollowReferences, 0, NULL, start, &following, reached);
    DO(FollowReferences, 0, NULL, NULL, &following, roots);
    jlong tags[] = {1, 2, 99};
    jint count;
    DO(GetObjectsWithTags, 3, tags, &count, NULL, NULL);
    printf("objects %ld, numbers %ld, references %ld, tagged %d\n", all[0], all[1], reached[0], count);
    printf("a local of %s\n", name_of((jmethodID) roots[1]));
}

JNIEXPORT void Java_Probed_misuse(JNIEnv *env, jclass probed, jobject object) {
    jint number;
    jlocation location;
    jmethodID method;
    jrawMonitorID monitor;
    DO(CreateRawMonitor, "raw", &monitor);
    jvmtiError errors[] = {
        TRY(SuspendThread, NULL), TRY(GetClassModifiers, object, &number), TRY(GetThreadState, object, &number),
        TRY(GetObjectHashCode, NULL, &number), TRY(GetFrameCount, NULL, NULL), TRY(RawMonitorExit, monitor),
        TRY(GetFrameLocation, NULL, 50, &method, &location), TRY(GetMethodModifiers, NULL, &number),
        TRY(SetEventNotificationMode, JVMTI_ENABLE, 5, NULL), TRY(SetSystemProperty, "java.home", "/"),
    };
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
        char *name;
        DO(GetErrorName, errors[i], &name);
        puts(name);
    }
}
