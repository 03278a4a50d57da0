/* signature.cuh: lets lua/gibbous/rules/kernel.lua assert that a kernel's parameters are what its `args`
 * declare. */
namespace gb_signature {

/* Size, plus 16 for a float and 32 for a pointer. 0 fits nothing, and ANY any pointer. */
constexpr int ANY = -1;
template <class T> constexpr int code = __is_class(T) || __is_union(T) ? 0 : sizeof(T);
template <> constexpr int code<float> = 16 + 4;
template <> constexpr int code<double> = 16 + 8;
template <class T> constexpr int code<const T> = code<T>;
template <class T> constexpr int code<volatile T> = code<T>;
template <class T> constexpr int code<T *> = code<T> == 0 ? ANY : 32 + code<T>; /* float4 and the like */
template <> constexpr int code<void> = 0;

template <class... Parameters> constexpr int count(void (*)(Parameters...)) { return sizeof...(Parameters); }

template <class... Parameters> constexpr bool fits(void (*)(Parameters...), int position, int declared) {
    constexpr int codes[] = {0, code<Parameters>...};
    return position > sizeof...(Parameters) || codes[position] == declared ||
           (codes[position] == ANY && declared > 32);
}

} // namespace gb_signature
