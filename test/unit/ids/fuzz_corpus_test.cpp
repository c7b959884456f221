#include <fstream>

#include "../../fuzz/decoders.hpp"
#include "support.hpp"

namespace timeid {

TEST(FuzzCorpus, EveryInputStillHolds) {
    std::ifstream corpus{TIMEID_FUZZ_CORPUS};
    int inputs = 0;
    for (std::string line; std::getline(corpus, line); ++inputs) {
        EXPECT_NO_THROW(fuzz::check_every_decoder(from_hex(line))) << line;
    }
    EXPECT_GT(inputs, 0);
}

}  // namespace timeid
