// No line with a comment may compile, and the compiler must say what the comment does.
#include <ferry.hpp>

void refused(const ferry::stream &s, const ferry::buffer<double> &in, ferry::buffer<float> &out,
             double *pointer)
{
    ferry::fill(in, 0, s);                   // says: the destination's elements are const
    ferry::fill(out, 'N', s);                // says: a character is no value
    ferry::copy(out, in, s);                 // says: a copy needs one element type
    ferry::plan(out, std::vector<float>(3)); // says: would outlive this temporary
    ferry::eval(s, "y = a", out, 'a');       // says: a character or a string is no operand
    ferry::eval(s, "y = x", out, pointer);   // says: for a pointer, make a ferry::view
    s.call([] { return 1; });                // says: a lambda on a stream returns nothing
    ferry::dims{1, 2, 3, 4, 5, 6, 7, 8, 9};  // says: at most 8 axes
    ferry::view<long double>{};              // says: elements are integers
    ferry::buffer<const int>{};              // says: make the buffer const
}
