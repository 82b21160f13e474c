/* What each generated shim begins with, after the user's own file. function.rs has the other side. */
#include <stddef.h>
#include <stdint.h>

typedef union {
    void *pointer;
    long long integer;
    double real;
} morphcheck_slot;
typedef void (*morphcheck_put)(const void *, size_t);

static __inline__ void morphcheck_put_count(morphcheck_put put, uint64_t count) { put(&count, sizeof count); }

static __inline__ void morphcheck_put_string(morphcheck_put put, const char *text) {
    size_t length = __builtin_strlen(text);
    morphcheck_put_count(put, length);
    put(text, length);
}

#ifdef __cplusplus
#include <exception>
#include <string>
#include <typeinfo>

typedef bool morphcheck_bool;
struct morphcheck_any {
    void *pointer;
    template <class T> operator T *() const { return static_cast<T *>(pointer); }
};
#define MORPHCHECK_ANY(slot) morphcheck_any{slot.pointer}
#define MORPHCHECK_OWNED(pointer) morphcheck_owned(pointer)
#define MORPHCHECK_EXPORT extern "C" __attribute__((visibility("default")))
#ifdef __GXX_RTTI
#define MORPHCHECK_NAME(error) typeid(error).name()
#else
#define MORPHCHECK_NAME(error) "St9exception"
#endif

template <class T> T *morphcheck_owned(const T *pointer) { return const_cast<T *>(pointer); }

inline void morphcheck_get(const char *&from, const void *to, size_t bytes) {
    if (bytes) __builtin_memcpy(const_cast<void *>(to), from, bytes);
    from += bytes;
}

inline size_t morphcheck_count(const char *&from) {
    uint64_t count;
    morphcheck_get(from, &count, sizeof count);
    return count;
}

#if __cplusplus >= 201103L
#include <tuple>
#include <type_traits>

template <class R, class... A> R (*morphcheck_only(R (*)(A...)))(A...);

/* A compiler describes a class only if the code uses it, and making one uses all its parts. */
template <class T> void morphcheck_make(std::true_type) { delete new T(); }
template <class T> void morphcheck_make(std::false_type) {}
template <class T> auto morphcheck_use(int) -> decltype(int(sizeof(T))) {
    morphcheck_make<T>(std::integral_constant<bool, std::is_class<T>::value && std::is_default_constructible<T>::value>());
    return 0;
}
template <class T> int morphcheck_use(...) { return 0; }
template <class T>
using morphcheck_target_of = typename std::remove_cv<typename std::remove_pointer<typename std::decay<T>::type>::type>::type;

template <class F> struct morphcheck_parameters;
template <class R, class... A> struct morphcheck_parameters<R (*)(A...)> {
    typedef std::tuple<A...> type;
    static int use() {
        int all[] = {morphcheck_use<morphcheck_target_of<R>>(0), morphcheck_use<morphcheck_target_of<A>>(0)...};
        return all[0];
    }
};
#endif
#else
typedef _Bool morphcheck_bool;
#define MORPHCHECK_ANY(slot) slot.pointer
#define MORPHCHECK_OWNED(pointer) (void *)pointer
#define MORPHCHECK_EXPORT __attribute__((visibility("default")))
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic warning "-Wincompatible-pointer-types"
#pragma GCC diagnostic warning "-Wpointer-sign"
#endif

#if defined(__cplusplus) && defined(__EXCEPTIONS)
#define MORPHCHECK_TRY try
#else
#define MORPHCHECK_TRY
#endif
