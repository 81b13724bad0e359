#include "graph/base/unicode.h"
#include "graph/ops/lookup.h"
#include "reference/families.h"
#include "reference/ranks.h"
#include "reference/unicode_text.h"

namespace nncv::reference {
namespace {

void concatenate_texts(Call& call) {
  const auto operand = [&](int64_t k) { return call.input(k).broadcast(call.extents()).values<std::string>(); };
  Texts texts = operand(0);
  std::ranges::transform(texts, operand(1), texts.begin(), std::plus{});
  call.set_values(0, texts);
}

// With no delimiter, runs of spaces part the words, and those at either end are dropped.
Texts words_of(std::string_view text, const std::string& delimiter, int64_t most_splits) {
  const bool by_spaces = delimiter.empty();
  const std::string mark = by_spaces ? " " : delimiter;
  if (by_spaces) text = text.substr(0, text.find_last_not_of(' ') + 1);
  if (text.empty()) return {};
  Texts words;
  while (true) {
    if (by_spaces) text.remove_prefix(text.find_first_not_of(' '));
    const size_t end = std::ssize(words) == most_splits ? std::string::npos : text.find(mark);
    words.emplace_back(text.substr(0, end));
    if (end == std::string::npos) return words;
    text.remove_prefix(end + mark.size());
  }
}

/// Gives a row for each text of the input, filled up to the longest.
void set_rows(Call& call, const std::vector<Texts>& rows, const std::string& filler) {
  const int64_t width = std::ranges::fold_left(mapped(rows, std::ranges::ssize), int64_t{}, greater_of);
  Texts table(rows.size() * width, filler);
  for (int64_t k = 0; k < std::ssize(rows); ++k) std::ranges::copy(rows[k], table.begin() + (k * width));
  call.set_output(0, Tensor::of(DType::string, concat(call.input(0).extents(), {width}), table));
}

void split_texts(Call& call) {
  const std::vector<Texts> rows = mapped(call.input(0).values<std::string>(), [&](const std::string& text) {
    return words_of(text, call.text("delimiter", ""), call.integer("maxsplit", -1));
  });
  set_rows(call, rows, "");
  call.set_values(1, mapped(rows, [](const Texts& row) { return std::ssize(row); }));
}

bool is_long_enough(std::string_view token, int64_t least) {
  return std::ssize(from_utf8(std::string(token))) >= least;
}

size_t next_character(const std::string& text, size_t at) {
  do ++at;
  while (at < text.size() && (text[at] & 0xC0) == 0x80);
  return at;
}

Texts matches_in(const std::string& text, const Search& search, int64_t least) {
  Texts tokens;
  for (size_t from = 0; const auto found = search(text, from);) {
    const size_t start = found->data() - text.data();
    const bool counts = is_long_enough(*found, least);
    if (counts) tokens.emplace_back(*found);
    from = counts ? start + found->size() : next_character(text, start);
  }
  return tokens;
}

Texts parted_by(const Texts& texts, const Search& separator, int64_t least) {
  Texts tokens;
  for (const std::string& text : texts) {
    for (size_t from = 0; from < text.size();) {
      const std::string_view found = separator(text, from).value_or(std::string_view(text).substr(text.size()));
      const size_t end = found.data() - text.data();
      if (std::string token = text.substr(from, end - from); is_long_enough(token, least)) tokens.push_back(token);
      from = found.empty() ? next_character(text, end) : end + found.size();
    }
  }
  return tokens;
}

void tokenize(Call& call) {
  const Texts separators = call.texts("separators", {});
  const bool by_characters = separators == Texts{""} || call.text("tokenexp", "") == ".";
  const bool by_matches = by_characters || call.has("tokenexp");
  const auto searches =
      mapped(by_matches ? Texts{by_characters ? "(?s)." : call.text("tokenexp")} : separators, search_for);
  const int64_t least = call.integer("mincharnum");
  std::vector<Texts> rows = mapped(call.input(0).values<std::string>(), [&](const std::string& text) {
    if (by_matches) return matches_in(text, searches[0], least);
    return std::ranges::fold_left(searches, Texts{text}, std::bind_back(parted_by, least));
  });
  if (call.flag("mark") && !std::ranges::all_of(rows, &Texts::empty))
    for (Texts& row : rows) row = concat(inserted(row, 0, "\x02"), {"\x03"});
  set_rows(call, rows, call.text("pad_value"));
}

void normalize_texts(Call& call) {
  const auto folded = [&](const std::string& word) {
    return call.flag("is_case_sensitive") ? word : to_lower_case(word);
  };
  const Texts stop_words = mapped(call.texts("stopwords", {}), folded);
  Texts words = call.input(0).values<std::string>();
  std::erase_if(words, [&](const std::string& word) { return std::ranges::contains(stop_words, folded(word)); });
  if (const std::string action = call.text("case_change_action"); action != "NONE")
    words = mapped(words, action == "LOWER" ? to_lower_case : to_upper_case);
  if (words.empty()) words.emplace_back();
  const Ints extents = replaced(call.input(0).extents(), call.input(0).rank() - 1, std::ssize(words));
  call.set_output(0, Tensor::of(DType::string, extents, words));
}

void match(Call& call) {
  const auto matches = matcher_for(call.text("pattern"));
  call.set_values(0, mapped(call.input(0).values<std::string>(),
                            [&](const std::string& text) -> int64_t { return matches(text); }));
}

/// The output column of each n-gram of the pool that has a wanted length.
std::map<Ints, int64_t> columns_of_grams(const Call& call, const Ints& pool) {
  const Ints starts = concat(call.integers("ngram_counts"), {std::ssize(pool)}),
             columns = call.integers("ngram_indexes");
  std::map<Ints, int64_t> found;
  auto column = columns.begin();
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    const bool is_wanted = length >= call.integer("min_gram_length") && length <= call.integer("max_gram_length");
    for (int64_t start = starts[length - 1]; start < starts[length]; start += length, ++column)
      if (is_wanted) found[picked(pool, iota(start, start + length))] = *column;
  }
  return found;
}

Reals column_weights(const Call& call, int64_t width) {
  const Ints columns = call.integers("ngram_indexes");
  const Reals listed = call.reals("weights", {});
  Reals weights(width, 1);
  for (size_t k = 0; k < listed.size(); ++k) weights[columns[k]] = listed[k];
  return weights;
}

void count_grams(Call& call) {
  const Tensor& x = call.input(0);
  const Tensor pool = ops::listed_in(call, {"pool_strings", "pool_int64s"});
  const std::map<Ints, int64_t> columns = columns_of_grams(call, positions_among(pool, pool));
  const Ints tokens = positions_among(x, pool);
  const int64_t width = call.extents().back(), length = x.rank() == 0 ? 1 : x.extents().back();
  const int64_t longest = call.integer("max_gram_length"),
                most_skips = std::min(call.integer("max_skip_count"), length);

  Reals y(product(call.extents()));
  for (int64_t start = 0; start < x.count(); ++start) {
    const int64_t row = start / length;
    for (int64_t skip = 0; skip <= most_skips; ++skip) {
      Ints gram;
      for (int64_t at = start; at < (row + 1) * length && std::ssize(gram) < longest; at += skip + 1) {
        gram.push_back(tokens[at]);
        const bool is_new = gram.size() > 1 || skip == 0;
        if (is_new && columns.contains(gram)) ++y[(row * width) + columns.at(gram)];
      }
    }
  }
  const std::string mode = call.text("mode");
  const Reals weights = column_weights(call, width);
  for (size_t k = 0; k < y.size() && mode != "TF"; ++k)
    y[k] = (mode == "IDF" ? std::min(y[k], 1.0) : y[k]) * weights[k % width];
  call.set_values(0, y);
}

}  // namespace

Kernels text() {
  return {
      {"StringConcat", concatenate_texts}, {"StringSplit", split_texts},     {"StringNormalizer", normalize_texts},
      {"RegexFullMatch", match},           {"TfIdfVectorizer", count_grams}, {"Tokenizer", tokenize},
  };
}

}  // namespace nncv::reference
