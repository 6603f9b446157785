// For sanitize.test. The case is the first argument, and a second one mends it.
#include <ferry.hpp>

#include <string>

namespace
{

void race(int device, bool mended)
{
    const ferry::stream first(device), second(device);
    ferry::buffer<double> x(device, 512);
    ferry::fill(x, 1, first); /* in race */
    if (mended)
        first.sync();
    ferry::eval(second, "x = 2", x); /* in race */
}

// The second buffer fits only in place of the first, and is still set aside when main returns.
void no_sync(int device)
{
    const ferry::stream_ref stream = ferry::default_stream(device);
    for (int round = 0; round < 2; round++) {
        stream.call([doomed = ferry::buffer<char>(device, 3 << 20)] {});
        ferry::check(ferry_stream_sync(stream.get()));
    }
}

} // namespace

int main(int count, char **words) // NOLINT(bugprone-exception-escape): the test shows the message
{
    if (words[1] == std::string("race"))
        race(ferry_default_device(), count > 2);
    else
        no_sync(ferry_default_device());
}
