// `run` on data sets.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <future>
#include <iostream>
#include <sstream>
#include <utility>

#include "cli/command.h"
#include "tests/support/shell.h"

namespace nncv::test {
namespace {

using namespace std::string_literals;

const std::string pair_model = "(float[N,2] x) => (y) { y = Identity(x) }";
const std::string one_model = "(float[N] x) => (y) { y = Identity(x) }";
const std::string text_model = "(string[N] x) => (y) { y = Identity(x) }";
const std::string two_inputs =
    "(int64[3] id, float[3] value) => (twice, minus) { twice = Add(id, id) minus = Neg(value) }";

struct Case {
  std::string model, records, expected;
  Texts flags = {};
};

// A file called .txt is CSV or JSON Lines as its content says, like the standard input.
Outcome outcome_of(const Case& given) {
  const Scratch scratch;
  return nncv(
      concat({"run", scratch.write("m.onnx", onnx_bytes(given.model)), "-i", scratch.write("in.txt", given.records)},
             given.flags));
}

void expect_results(const std::vector<Case>& cases) {
  for (const Case& given : cases) {
    const Outcome outcome = outcome_of(given);
    const int harmless = int{outcome.err.contains("the file's order")} + int{outcome.err.contains("blank row")};
    EXPECT_EQ(outcome.out + (std::ranges::count(outcome.err, '\n') == harmless ? "" : outcome.err), given.expected)
        << given.model << "\n"
        << given.records;
  }
}

TEST(Records, ACsvGivesTheSameHoweverItWasSaved) {
  for (const std::string& records : Texts{
           "a,b\n1.5,-2\n1234.25,4\n",
           "1.5,-2\n1234.25,4",
           "\ufeffa,b\r\n1.5,-2\r\n1234.25,4\r\n",
           "a,b\r1.5,-2\r1234.25,4\r",
           "a;b\n1,5;-2\n1234,25;4\n",
           "1,5;-2\n1.234,25;4\n",
           "a\tb\n1.5\t\u22122\n1,234.25\t+4\n",
           "sep=|\na|b\n1.5|-2\n1234.25|4\n",
           "\"a\",\"b\"\n\"1,5\",\"-2\"\n\"1234,25\",\"4\"\n",
           "a, b,\n\n 1.5 , -2,\n,,\n   \n1.23425e3, 4.0,\n,,\n",
           "Sales report,\n,\na,b\n1.5,-2\n1234.25,4\n",
           "# made in 2024\n# a,b\n1.5,-2\n1234.25,4\n",
           "Exported,2024,,,\nid,X__1:b ,note,X__0:a,\n7,-2,\"a\nb; \"\"c\"\"\",1.5,\n8,4,5\" disk,1234.25,\n",
           ",a,b\n0,1.5,-2\n1,1234.25,4\n",
           "Unnamed: 0,a,b\n7,1.5,-2\n9,1234.25,4\n",
           "x\n\"[1.5, -2]\"\n\"[1234.25, 4]\"\n",
       })
    expect_results({{pair_model, records, "y__0,y__1\n1.5,-2\n1234.25,4\n"}});
}

TEST(Records, ColumnsFeedInputsByNameOrInOrder) {
  const std::string both = "twice,minus\n18014398509481986,-0.1\n";
  expect_results({
      {two_inputs, "value,note,id\n0.1,x,9007199254740993\n", both},
      {two_inputs, "9007199254740993,0.1\n", both},
      {two_inputs, "a,b\n9007199254740993,0.1\n", both, {"--columns", "a,b"}},
      {two_inputs, "a,b\n0.1,9007199254740993\n", both, {"--columns", "id=b,value=1"}},
      {two_inputs, "id\n9007199254740993\n", both, {"-i", "value=0.1"}},
      {two_inputs, "[9007199254740993, 0.1]\n", both, {"--format", "csv"}},
      {two_inputs,
       R"({"id": 1, "value": 2, "more": {"a": [1]}})"
       "\n\n"
       R"({"value": NaN, "id": "3"})",
       R"({"twice":2,"minus":-2})"
       "\n"
       R"({"twice":6,"minus":"NaN"})"
       "\n"},
      {pair_model, "a,b,c\n1,2,3\n", "y__0,y__1\n3,1\n", {"--columns", "c,a"}},
      {pair_model, "a,b,c\n1,2,3\n", "y__0,y__1\n2,3\n", {"--columns", "2-"}},
      {pair_model, "label,v__0,v__1\n1,2,3\n", "y__0,y__1\n2,3\n"},
      {pair_model, "0,1\n2,3\n", "y__0,y__1\n2,3\n", {"--header", "1"}},
      {pair_model, "a;b\n1.234;5\n", "y__0,y__1\n1234,5\n", {"--decimal", "comma"}},
      {pair_model,
       "id,a,b\n007,2,3\n8,4,5",
       R"({"id":"007","y":[2,3]})"
       "\n"
       R"({"id":8,"y":[4,5]})"
       "\n",
       {"--keep", "id", "--json"}},
      {pair_model, "n;x__0;x__1;y__0\n=a;0,5;3;9\n", "n,x__0,x__1,y__0,y__1\n\"'=a\",0.5,3,0.5,3\n", {"--keep", "*"}},
      {"(float[N,2] a, bool[N] b) => (y, z) { y = Neg(a) z = Not(b) }", "1,2,TRUE\n", "y__0,y__1,z\n-1,-2,false\n"},
  });
}

TEST(Records, NamedColumnsThatAreTakenByTheirOrderDrawAWarning) {
  const std::string warning = "taken in the file's order, fare,age; --columns states the order";
  EXPECT_THAT(outcome_of({pair_model, "fare,age\n1,2\n", ""}).err, HasSubstr(warning));
  EXPECT_EQ(outcome_of({pair_model, "fare,age\n1,2\n", "", {"--columns", "age,fare"}}).err, "");
  for (const std::string records : {"1,2\n", "x__1,x__0\n1,2\n", "v__1,v__0\n1,2\n", "[1, 2]\n"})
    EXPECT_EQ(outcome_of({pair_model, records, ""}).err, "") << records;
}

TEST(Records, EachGetsTheResultThatItWouldGetAlone) {
  const std::string rows = "1,2\n3,5\n7,11\n", same = "y__0,y__1\n" + rows;
  expect_results({
      {"(float[2,2] x) => (y) <int64[2] s = {2, 2}> { y = Reshape(x, s) }", rows, same},
      {"(float[N,2] x) => (y) <int64[2] s = {4, 2}> { y = Reshape(x, s) }", rows, same},
      {"(float[N,2] x) => (y) <int64 a = {0}> { y = CumSum(x, a) }", rows, same},
      {"(float[N,2] x) => (y) <int64[1] a = {0}> { y = ReduceSum(x, a) }", rows, same},
      {"(float[4,2] x) => (y) <int64[1] a = {0}> { m = ReduceMax(x, a) y = Max(x, m) }", rows, same},
      {"(float[N,2] x) => (y) { n = Shape<end = 1>(x) f = Cast<to = 1>(n) y = Mul(x, f) }", rows, same},
      {"(float[2] x) => (y) { y = Identity(x) }", rows, same},
      {"(float[N,T] x) => (y) <int64[1] a = {1}> { y = ReduceSum<keepdims = 0>(x, a) }",
       "[1]\n[2]\n[3,4]\n[5]\n",
       "y\n1\n2\n7\n5\n",
       {"--format", "csv"}},
      {"(float[N,2] x) => (y) { y = NonZero(x) }", "[0,1]\n[1,1]\n", "{\"y\":[[0],[1]]}\n{\"y\":[[0,0],[0,1]]}\n"},
  });
}

TEST(Records, ValuesOfEveryTypeSurviveAPipeline) {
  const std::vector<std::pair<std::string, Texts>> cases = {
      {"string",
       {R"("=1+1")", R"("'=a")", R"("007")", R"("")", R"(" a\"b,\r\nc ")", R"("-5")", R"("größe")", R"("[1]")"}},
      {"float", {"0.1", "7.038531e-26", "3.4028235e+38", "1e-45", "-0", R"("NaN")", R"("-Infinity")"}},
      {"double", {"0.1", "0.30000000000000004", "5e-324"}},
      {"float16", {"0.099975586", "65504"}},
      {"int64", {"-9223372036854775808", "9223372036854775807"}},
      {"uint64", {"18446744073709551615"}},
      {"bool", {"true", "false"}},
      {"complex64", {R"*("(1.5-2j)")*"}},
  };
  for (const auto& [type, values] : cases) {
    const std::string model = "(" + type + "[N] x) => (y) { y = Identity(x) }";
    const auto lines = [&](const std::string& key) {
      return fmt::format(
          "{}",
          fmt::join(mapped(values, [&](const std::string& value) { return "{\"" + key + "\":" + value + "}\n"; }), ""));
    };
    const std::string table = outcome_of({model, lines("x"), "", {"--format", "csv"}}).out;
    EXPECT_THAT(table, Not(HasSubstr("\"=")));
    expect_results({{model, lines("x"), lines("y")}, {model, table, lines("y"), {"--json"}}});
  }
}

TEST(Records, ABadOneIsNamedByLineAndColumn) {
  const std::string lookup = "(int64[N] x) => (y) <float[2] table = {5, 6}> { y = Gather(table, x) }";
  for (const Case& given : std::vector<Case>{
           {pair_model, "a,b\n\n1,2\n3,oops\n", "line 4, column 2 (b): \"oops\" is not a number"},
           {pair_model, "a,b\n1,\n", "line 2, column 2 (b): there is no value"},
           {pair_model, "a,b\n1,2\n3,1e39\n", "line 3, column 2 (b): float32 cannot hold \"1e39\""},
           {pair_model, "a,b\n1,2\n3,4,5\n", "line 3, column 3: the row has 3 cells, but the table has 2 columns"},
           {pair_model, "a,b\n1,2\n3,\"4\n5,6\n", "line 3, column 2: the quote is never closed"},
           {pair_model, "a,b\n\"1\"2,3\n4,5\n", "line 2, column 1: the cell goes on after its closing quote"},
           {pair_model, "a,b,c,d\n1,2,3,x\n", "\"x\" takes 2 values from each record, but gets 4"},
           {pair_model, "x__1,x__2\n1,2\n", "the column \"x__0\" is missing"},
           {pair_model, "a;b\n1.234;5\n", "line 2, column 1 (a): \"1.234\" may be 1.234 or 1234"},
           {pair_model, "a,b\n\"1,234\",5.5\n", "may be 1234 or 1.234"},
           {pair_model, "0,1\n2,3\n", "line 1 may name the columns or be a record"},
           {pair_model, "1,n/a\n2,3\n", "line 1 may name the columns or be a record"},
           {one_model, "NA\n2\n3\n", "line 1 may name the columns or be a record"},
           {one_model, "\"\"\n2\n3\n", "line 1 may name the columns or be a record"},
           {pair_model, "#N/A,\n2,3\n4,5\n", "line 1 may name the columns or be a record"},
           {pair_model, ",a\n0,1\n1,2\n", "\"x\" takes 2 values from each record, but gets 1"},
           {two_inputs, "a,b\n1,2\n", "match them with --columns"},
           {two_inputs, "{\"a\": 1, \"b\": 2}\n", "match them with --columns"},
           {pair_model, "n,x__0,x__1\na,1,2\nTotal,5,6\n", "--totals skip or --totals keep"},
           {text_model, "n,x\n1, Private\n", "--spaces keep or --spaces trim"},
           {text_model, "hello\nworld\n", "line 1 may name the columns or be a record"},
           {text_model, "x\ncaf\xe9\n", "line 2, column 1 (x): \"caf\\xe9\" is not UTF-8"},
           {pair_model,
            "\xff\xfe"
            "a\0,\0b\0"s,
            "UTF-16"},
           {pair_model, "\n", "the file is empty"},
           {two_inputs, "id,other\n1,2\n", "no column is called \"value\""},
           {two_inputs, "{\"id\":1,\"value\":2}\n{\"id\":1}", "line 2, column 1 (value): the field is missing"},
           {two_inputs, "{\"id\":1,\"value\":null}", "line 1, column 17 (value): \"null\" is not a number"},
           {two_inputs, "{\"id\":1,\"id\":2}", "the key \"id\" stands twice"},
           {two_inputs, "{\"id\":1,\"value\":2}\n{\"id\":1 \"value\":2}", "line 2, column 9: this is not valid JSON"},
           {two_inputs, "{\"id\":1,\"value\":2} {}", "not valid JSON"},
           {two_inputs, "[\n{\"id\":1,\"value\":2}\n]", "each line must hold one whole record"},
           {pair_model, std::string(5000, '[') + std::string(5000, ']'), "more than 64 axes"},
           {lookup, "x\n0\n1\n2\n0\n", "for line 4: "},
       }) {
    const Outcome outcome = outcome_of(given);
    EXPECT_THAT(outcome.err, HasSubstr(given.expected)) << given.records;
    EXPECT_EQ(outcome.status, 1) << given.records;
  }
}

std::string counting(int64_t from, int64_t to, int64_t step = 1) {
  std::string rows;
  for (int64_t k = from; k < to; k += step) rows += fmt::format("{},{}\n", k, k + 2);
  return rows;
}

TEST(Records, WhatIsOddButNotWrongDrawsAWarning) {
  for (const auto& [records, table, warning] : std::vector<std::array<std::string, 3>>{
           {"a,b\n", "y__0,y__1\n", "there are no records"},
           {"n,x__0,x__1\na,1,2\nb,3,4\n\nTotal,4,6\n", "y__0,y__1\n1,2\n3,4\n", "line 5 is a row of totals"},
           {"x__0;x__1\n1;2,5\n3;4\nsum:;6,5\n", "y__0,y__1\n1,2.5\n3,4\n", "line 4 is a row of totals"},
           {"1,2\n\n,\n3,4\n\n", "y__0,y__1\n1,2\n3,4\n", "2 blank rows were passed over"},
           {"[1,2]\n\n[3,4]\n", "{\"y\":[1,2]}\n{\"y\":[3,4]}\n", "1 blank row was passed over"},
       }) {
    const Outcome outcome = outcome_of({pair_model, records, ""});
    EXPECT_EQ(outcome.out, table);
    EXPECT_THAT(outcome.err, HasSubstr(warning));
    EXPECT_EQ(outcome.status, 0);
  }
}

TEST(Records, AFlagSettlesWhatCanBeReadTwoWays) {
  const std::string labelled = "n,x__0,x__1\na,1,2\nTotal,5,6\n";
  expect_results({
      {text_model, "n,x\n1, a b \n", "y\n\" a b \"\n", {"--spaces", "keep"}},
      {text_model, "n,x\n1, a b \n", "y\n\"a b\"\n", {"--spaces", "trim"}},
      {one_model, "n,x\n a, 1\n", "n,y\n\" a\",1\n", {"--keep", "n"}},
      {pair_model, labelled, "y__0,y__1\n1,2\n5,6\n", {"--totals", "keep"}},
      {pair_model, labelled + "b,7,8\n\n", "y__0,y__1\n1,2\n5,6\n7,8\n"},
      {one_model, "Na\n2\n", "y\n2\n", {"--header", "1"}},
      {pair_model, "Na,Mg\n2,3\n", "y__0,y__1\n2,3\n"},
  });
  EXPECT_EQ(outcome_of({pair_model, labelled, "", {"--totals", "skip"}}).out, "y__0,y__1\n1,2\n");
  EXPECT_EQ(outcome_of({pair_model, "1,2\n\n\n", ""}).err, "");
}

TEST(Records, AFailureKeepsTheOldFileAndPrintsAllBeforeIt) {
  const Scratch scratch;
  const std::string rows = counting(0, 10000), out = scratch.write("out.csv", "old");
  EXPECT_TRUE(outcome_of({pair_model, rows + "1,x\n" + rows, ""}).out == "y__0,y__1\n" + rows);
  EXPECT_EQ(outcome_of({pair_model, rows + "1,x\n", "", {"-o", out}}).status, 1);
  EXPECT_EQ(map_file(out).view, "old");
  EXPECT_EQ(scratch.files(), Texts{"out.csv"});
}

TEST(Records, AFolderGivesEachImageItsName) {
  const Scratch scratch;
  std::filesystem::create_directories(scratch.path("set/b"));
  const std::string model =
      scratch.write("m.onnx", onnx_bytes("(uint8[1,1,H,W] x) => (y) { y = Shape<start = 2>(x) }"));
  scratch.write("set/b/=1.JPG", map_file(testdata("images/turned-6.jpg")).view);
  scratch.write("set/a.png", map_file(testdata("images/colour.png")).view);
  scratch.write("set/._a.png", "a file manager's");
  scratch.write("set/notes.txt", "no image");
  EXPECT_EQ(nncv({"run", model, "-i", scratch.path("set")}).out,
            "file,y__0,y__1\n\"a.png\",17,23\n\"b/=1.JPG\",23,17\n");
  EXPECT_EQ(nncv({"run", model, "-i", scratch.write("list.csv", "x:image,label\n./set/a.png,3\n")}).out,
            "y__0,y__1\n17,23\n");
  scratch.write("set/c.png", "broken");
  EXPECT_THAT(nncv({"run", model, "-i", scratch.path("set")}).err, HasSubstr("c.png: the file is no PNG"));
}

TEST(Records, NoPictureInAFolderIsPassedOver) {
  const Shell shell;
  shell.model("m.onnx", "(uint8[1,1,H,W] x) => (y) { y = Shape<start = 3>(x) }");
  for (const auto& [name, source] : std::map<std::string, std::string>{
           {"set/7", "colour.bmp"}, {"set/.b.dat", "colour.webp"}, {"elsewhere/c.png", "colour.tif"}})
    shell.write(name, map_file(testdata("images/" + source)).view);
  shell.write("set/scores.txt", "BMI,age,height,weight\n");
  shell.write("set/empty", "");
  EXPECT_EQ(shell("ln -s ../elsewhere set/linked; ln -s ../set elsewhere/back; nncv run m.onnx -i set"),
            "file,y\n\".b.dat\",23\n\"7\",23\n\"linked/c.png\",23\n");
  EXPECT_EQ(shell("printf 'x\\nset/.b.dat\\n' | nncv run m.onnx -i -"), "y\n23\n");
  shell.write("set/d.gif", "GIF89a");
  EXPECT_THAT(shell("nncv run m.onnx -i set"), HasSubstr("d.gif: GIF images are not supported"));
}

/// Tells another thread of the first thing that is flushed.
struct FirstFlush : std::stringbuf {
  int sync() override {
    if (!std::exchange(has_flushed, true)) text.set_value(str());
    return 0;
  }
  std::promise<std::string> text;
  bool has_flushed = false;
};

TEST(Records, APipeIsAnsweredBeforeItEnds) {
  const Scratch scratch;
  const std::string model = scratch.write("m.onnx", onnx_bytes(pair_model)), pipe = scratch.path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  FirstFlush flushed;
  std::future<std::string> answer = flushed.text.get_future();
  std::ostream out(&flushed);
  auto status = std::async(std::launch::async, [&] { return cli::main({"run", model, "-i", pipe}, {out, std::cerr}); });

  const int end = open(pipe.c_str(), O_WRONLY);
  EXPECT_EQ(write(end, "3,4\n5,", 6), 6);
  const bool is_answered = answer.wait_for(std::chrono::minutes(1)) == std::future_status::ready;
  EXPECT_EQ(write(end, "6\n", 2), 2);
  close(end);
  EXPECT_EQ(status.get(), Status::fine);
  EXPECT_EQ(is_answered ? answer.get() : "", "y__0,y__1\n3,4\n");
  EXPECT_EQ(flushed.str(), "y__0,y__1\n3,4\n5,6\n");
}

TEST(Records, OneRunPipesIntoAnother) {
  const Shell shell;
  shell.write("m.onnx", onnx_bytes(two_inputs));
  shell.write("in.csv", "value,id\n1.4,1\n1.6,2\n");
  EXPECT_EQ(shell("nncv run m.onnx -i in.csv -o - | nncv run m.onnx -i - --columns 1,2 --json | nncv run m.onnx -i - "
                  "--columns id=twice,value=minus"),
            "{\"twice\":8,\"minus\":-1.4}\n{\"twice\":16,\"minus\":-1.6}\n");
}

TEST(Records, ShardsTakeEveryRecordOnceUnderGnuParallel) {
  expect_results({{pair_model, "a,b\n" + counting(0, 8), "y__0,y__1\n" + counting(1, 8, 3), {"--shard", "1/3"}},
                  {pair_model, "a,b\n" + counting(0, 8), "y__0,y__1\n" + counting(0, 8, 3), {"--shard", "3/3"}}});
  EXPECT_EQ(outcome_of({pair_model, "1,2", "", {"--shard", "4/3"}}).status, 2);

  const Shell shell;
  shell.write("m.onnx", onnx_bytes(pair_model));
  shell.write("in.csv", counting(0, 100));
  EXPECT_EQ(shell("PARALLEL_HOME=. parallel nncv run m.onnx -i in.csv --shard {}/3 -o part-{}.csv ::: 0 1 2\n"
                  "paste -d '\\n' part-{0..2}.csv | tail -n +3 | grep ."),
            "y__0,y__1\n" + counting(0, 100));
}

}  // namespace
}  // namespace nncv::test
