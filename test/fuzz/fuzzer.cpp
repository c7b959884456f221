#include "decoders.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    timeid::fuzz::check_every_decoder({reinterpret_cast<const char*>(data), size});
    return 0;
}
