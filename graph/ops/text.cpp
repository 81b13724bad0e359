// Ops on strings, and on sequences of tokens.
#include "graph/ops/families.h"

namespace nncv::ops {
namespace {

void split_texts(Inference& in) {
  in.set_shape(0, concat(in.shape(0), {Dim::unknown()}));
  in.set_shape(1, in.shape(0));
}

void tokenize(Inference& in) {
  if (in.has("tokenexp") == in.has("separators")) fail(code::bad_attribute, "it needs either tokenexp or separators");
  in.expect_at_least(in.integer("mincharnum"), 1, "mincharnum is {}");
  in.set_shape(0, concat(in.shape(0), {Dim::unknown()}));
}

void normalize_texts(Inference& in) {
  in.one_of("case_change_action", {"NONE", "LOWER", "UPPER"});
  const Shape& x = in.shape(0);
  if (x.empty()) fail(code::shape_mismatch, "the input is a scalar, but must be a list or a row");
  if (x.size() > 1) in.expect_shape(0, {1, x.back()}, "the input");
  const bool drops_words = !in.texts("stopwords", {}).empty();
  in.set_shape(0, replaced(x, in.rank(0) - 1, drops_words ? Dim::unknown() : max(x.back(), 1)));
}

// The pool lists the 1-grams, then the 2-grams and so on, and `ngram_counts` says where each kind starts.
void check_pool(Inference& in, int64_t grams) {
  const bool of_strings = in.input(0).dtype() == DType::string;
  const size_t size = of_strings ? in.texts("pool_strings").size() : in.integers("pool_int64s").size();
  const Ints starts = concat(in.integers("ngram_counts"), {static_cast<int64_t>(size)});
  int64_t found = 0;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    const int64_t start = starts[length - 1], end = starts[length];
    if (start < 0 || end < start || (end - start) % length != 0)
      fail(code::bad_attribute, "ngram_counts does not divide a pool of {} into n-grams", size);
    found += (end - start) / length;
  }
  in.expect_equal(found, grams, "the pool has {} n-grams, but ngram_indexes has {}");
}

void count_grams(Inference& in) {
  in.one_of("mode", {"TF", "IDF", "TFIDF"});
  const Ints columns = in.integers("ngram_indexes");
  if (columns.empty() || std::ranges::min(columns) < 0)
    fail(code::bad_attribute, "ngram_indexes must list columns, none of them negative");
  check_pool(in, std::ssize(columns));
  in.expect_at_least(in.integer("min_gram_length"), 1, "min_gram_length is {}");
  in.expect_at_least(in.integer("max_gram_length"), in.integer("min_gram_length"), "max_gram_length is {}, below {}");
  in.expect_at_least(in.integer("max_skip_count"), 0, "max_skip_count is {}");
  if (in.has("weights"))
    in.expect_equal(std::ssize(in.reals("weights")), std::ssize(columns), "has {} weights for {} n-grams");
  const Dim width = Dim(std::ranges::max(columns)) + 1;
  in.set_shape(0, in.rank(0) <= 1 ? Shape{width} : Shape{in.shape(0, 2)[0], width});
}

}  // namespace

Ops text() {
  return {
      {"StringConcat", "string string -> string", broadcast_shapes, {}, Trait::elementwise, mixes::nothing},
      {"StringSplit",
       "string -> string int64?",
       split_texts,
       {{"delimiter"}, {"maxsplit"}},
       Trait::none,
       mixes::nothing},
      {"Tokenizer",
       "string -> string",
       tokenize,
       {{"mark"}, {"mincharnum"}, {"pad_value"}, {"separators"}, {"tokenexp"}},
       Trait::none,
       mixes::nothing},
      {"StringNormalizer",
       "string -> string",
       normalize_texts,
       {{"case_change_action", "NONE"}, {"is_case_sensitive", 0}, {"locale"}, {"stopwords"}},
       Trait::none,
       mixes::last_axis},
      {"RegexFullMatch", "string -> bool", same_shape, {{"pattern"}}, Trait::elementwise, mixes::nothing},
      {"TfIdfVectorizer",
       "any -> float32",
       count_grams,
       {{"max_gram_length"},
        {"max_skip_count"},
        {"min_gram_length"},
        {"mode"},
        {"ngram_counts"},
        {"ngram_indexes"},
        {"pool_int64s"},
        {"pool_strings"},
        {"weights"}},
       Trait::none,
       mixes::last_axis},
  };
}

}  // namespace nncv::ops
