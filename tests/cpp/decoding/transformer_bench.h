#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "engine_bench.h"
#include "gtest/gtest.h"
#include "model/snapshots.h"
#include "model/synthetic_model.h"

namespace nextword {

// An engine on real forward passes of a small model with random weights.
struct TransformerBench {
  explicit TransformerBench(const std::string& architecture, LoadOptions options = {},
                            size_t budget = 1 << 30)
      : loaded(LoadParts({SyntheticModel(architecture, WeightType::kQ8_0).File()}, pool, options).value()),
        engine(*loaded.model, *loaded.tokenizer, budget) {}

  std::unique_ptr<Session> Start(const Tokens& prompt) { return *Session::Create(engine, prompt); }

  // Returns how many tokens the model had to read.
  int Await(Session& session, int budget = 16) {
    int read = 0;
    for (int passes = 0; passes < 10000 && !*session.Request(); ++passes) read += engine.RunPass(budget);
    EXPECT_TRUE(session.ready());
    return read;
  }

  // A call that writes `reply`, and leaves its prefix behind. Returns how much of the prompt it had to read.
  int Call(const Tokens& prompt, const Tokens& reply = {}) {
    const auto session = Start(prompt);
    const int read = Await(*session);
    for (const TokenId token : reply) {
      session->Push(token);
      EXPECT_EQ(Await(*session), 1);
      EXPECT_LE(session->read().snapshots.size(), kKeptSnapshots + 1);
    }
    session->KeepPrefix();
    return read;
  }

  ThreadPool pool{2};
  LoadedModel loaded;
  Engine engine;
};

}  // namespace nextword
