//! Instrumented C++, built with the real compiler and run.

use std::fs;

use apr_mutate::{Edit, Patch, Program};

use crate::builds::*;
use crate::support::*;

const STRICT: &str =
    "-pedantic-errors -Wall -Wextra -Wshadow -Wconversion -Wold-style-cast -Werror";

const SHOW: &str = r#"
extern "C" int printf(const char *, ...);
static void show(unsigned (*tangle)(unsigned, unsigned))
{
    for (unsigned a = 0; a < 5; a++)
        for (unsigned b = 0; b < 7; b++)
            printf("%u ", tangle(a, b));
    printf("\n");
}
"#;

fn driver(header: &str, function: &str) -> String {
    format!("#include \"{header}\"\n{SHOW}int main() {{ show({function}); }}\n")
}

/// The edits at the statement that starts with `site` whose descriptions have `part`.
fn edits_with(program: &Program, site: &str, part: &str) -> Vec<Edit> {
    let mut edits = edits_at(program, find(program, site));
    edits.retain(|edit| program.describe(edit).contains(part));
    assert!(!edits.is_empty(), "no edit of {site} has {part}");
    edits
}

#[test]
#[ignore = "needs g++"]
fn switches_do_what_the_applied_text_does() {
    let program = parse("tangle.hpp", CPP_SAMPLE);
    // These would make a run's result arbitrary, or change what the compiler works out.
    let is_defined = |edit: &Edit| {
        let description = program.describe(edit);
        let arbitrary = ["`return", "`/", "`%", " / ", " % ", "tangle(", "cells", "n * 2u"];
        arbitrary.iter().all(|part| !description.contains(part))
            && edit.statements().all(|it| program.function(it).unwrap().name != "twice")
    };
    let mut patches = [random_patches(&program, 1, 200, 2), some_of_each(&program, 8)].concat();
    patches.retain(|patch| patch.edits().iter().all(is_defined));
    let (edits, main) = (edits_of(&patches), driver("tangle.hpp", "maze::tangle"));
    let mut build = Build::new(&program, &edits, &[("main.cpp", &main)]);
    let rounds = build.settle(&format!("c++ -std=c++11 {STRICT} -o run main.cpp"), &edits);
    let blamed: usize = rounds.iter().map(|blame| blame.switches.len()).sum();
    assert!(
        rounds.iter().all(|blame| blame.bare.is_empty()) && blamed * 4 < edits.len(),
        "{blamed}"
    );

    let mut switched = Vec::new();
    for patch in build.runnable(patches) {
        let (status, output, _) = build.run("./run", &patch);
        switched.extend((status == Some(0)).then_some((patch, output)));
    }
    build.assert_agrees(&switched, 100, |numbers| {
        let copy = |n| format!("namespace p{n} {{\n#include \"p{n}/tangle.hpp\"\n}}\n");
        let calls = String::from_iter(numbers.iter().map(|n| format!("show(p{n}::maze::tangle);")));
        let plain = String::from_iter(numbers.iter().map(copy)) + SHOW;
        fs::write(build.path().join("plain.cpp"), format!("{plain}int main() {{ {calls} }}"))
            .unwrap();
        "c++ -std=c++11 -w -o plain plain.cpp && ./plain".into()
    });
}

#[test]
#[ignore = "needs g++"]
fn constants_stay_constant_and_their_functions_are_traced_and_switched() {
    let source = "constexpr unsigned add(unsigned a, unsigned b) { return a + b; }\n\
        #if __cplusplus >= 201402L\n\
        constexpr unsigned sum(unsigned n) {\n  unsigned all = 0;\n  while (n > 0) all += n--;\n  return all;\n}\n\
        static_assert(sum(3) == 6, \"\");\n#endif\n\
        #if __cplusplus >= 202002L\nconsteval int one() { return 1; }\nstatic_assert(one());\n#endif\n\
        inline unsigned tangle(unsigned a, unsigned b) {\n  const unsigned n = 2 + 1;\n  \
        char cells[add(n, 1)] = {};\n  return add(a, b) * 0u + add(5, unsigned(sizeof cells));\n}\n";
    let program = parse("a.hpp", source);
    let minus = edits_with(&program, "return a + b", "`-`").remove(0);
    let guard = insertion(&program, "return a + b", "if (a == 0) return 0;");
    let edits = [exchanges(&program), vec![guard.clone()]].concat();
    for (standard, hits) in [(11, 4), (14, 4), (20, 4)] {
        let mut build = Build::new(&program, &edits, &[("main.cpp", &driver("a.hpp", "tangle"))]);
        let rounds =
            build.settle(&format!("c++ -std=c++{standard} {STRICT} -O1 -o run main.cpp"), &edits);
        let blamed = Vec::from_iter(rounds.into_iter().flat_map(|it| it.switches));
        assert_eq!(blamed, Vec::from_iter((standard == 11).then(|| guard.id())));
        let (_, output, trace) = build.run("./run", &Patch::default());
        assert_eq!((&output[..2], trace.hits.len()), ("9 ", hits));
        assert!(build.run("./run", &minus.clone().into()).1.starts_with("1 "));
        assert_eq!(build.instrumented.unprobed(), [find(&program, "return 1")]);
    }
}

#[test]
#[ignore = "needs g++"]
fn cpp_11_takes_a_return_among_declarations_and_code_for_later_standards() {
    let source = "#define CONSTEXPR14\nconstexpr int half(int n) {\n#if __cplusplus >= 201402L\n  \
        n += 0;\n#endif\n  typedef int Half;\n  static_assert(sizeof n > 1, \"\");\n  return Half(n / 2);\n}\n\
        static_assert(half(4) == 2, \"\");\n\
        CONSTEXPR14 int next(int n) {\n  n += 1;\n  return n;\n}\nint main() { return next(half(6)); }\n";
    let program = parse("a.cpp", source);
    let edits = [exchanges(&program), vec![deletion(&program, "n += 1")]].concat();
    let build = Build::new(&program, &edits, &[]);
    assert_eq!(build.blame("c++ -std=c++11 -o run a.cpp"), None);
    let (status, _, trace) = build.run("./run", &deletion(&program, "n += 1").into());
    assert!(status == Some(3) && trace.hits.contains(&find(&program, "return Half")));
}

#[test]
#[ignore = "needs g++"]
fn blame_follows_templates_and_tells_a_clash_from_an_error() {
    let source = "template <class T> int size(T t) { return t.size; }\n\
        template <class T> int used(T n) {\n  n += 1;\n  return n;\n}\n\
        template <class T> int unused(T n) {\n  n += 2;\n  return n;\n}\n\
        int main() {\n  int a = 1;\n  const int &b = a;\n  auto f = [] { return 1; };\n  return used(b) - f();\n}\n";
    let program = parse("a.cpp", source);
    let invalid =
        [insertion(&program, "n += 1", "n.clear();"), insertion(&program, "int a", "size(1);")];
    let clashes = edits_with(&program, "const int &b", "a + 1");
    let fine = [insertion(&program, "n += 2", "n.clear();"), insertion(&program, "n += 1", "n++;")];
    let edits = [&invalid[..], &clashes, &fine].concat();
    let rounds = Build::new(&program, &edits, &[]).settle("c++ -fsyntax-only a.cpp", &edits);
    let all = |of: fn(&apr_mutate::Blame) -> &Vec<_>| {
        let mut ids = Vec::from_iter(rounds.iter().flat_map(of).copied());
        ids.sort();
        ids
    };
    assert_eq!(all(|it| &it.invalid), ids(&invalid));
    assert_eq!(all(|it| &it.switches), ids(&[&invalid[..], &clashes].concat()));
}

#[test]
#[ignore = "needs g++"]
fn one_build_blames_all_the_variants_that_lead_to_a_wrong_instance() {
    let source = "template <class T> int size(T t) { return t.size; }\n\
        template <class T> int middle(T n) {\n  n += 1;\n  return n;\n}\n\
        int main() {\n  int a = 1;\n  return a;\n}\n";
    let program = parse("a.cpp", source);
    let edits =
        [insertion(&program, "n += 1", "size(n);"), insertion(&program, "return a", "middle(a);")];
    let blame = Build::new(&program, &edits, &[]).blame("c++ -fsyntax-only a.cpp").unwrap();
    assert_eq!((blame.switches, blame.invalid), (ids(&edits), vec![]));
}

#[test]
#[ignore = "needs g++"]
fn headers_of_both_languages_build_in_several_units() {
    let program = Program::parse(files(&[
        ("half.h", "#ifdef __cplusplus\nextern \"C\" {\n#endif\nstatic inline unsigned half(unsigned n) { return n / 2; }\nunsigned third(unsigned n);\n#ifdef __cplusplus\n}\n#endif\n"),
        ("third.c", "#include \"half.h\"\nunsigned third(unsigned n) { return half(n) * 2 / 3; }\n"),
        ("box.h", "#pragma once\n#include \"half.h\"\nstruct Box { unsigned n; unsigned get() const { return half(n); } };\nunsigned tangle(unsigned a, unsigned b);\n"),
        ("box.cc", "#include \"box.h\"\nunsigned tangle(unsigned a, unsigned b) { return Box{a}.get() + third(b); }\n"),
    ]))
    .unwrap();
    let languages = Vec::from_iter(program.statements().map(|it| program.language(it).name()));
    assert_eq!(languages, ["C++", "C++", "C", "C"]);
    let build =
        Build::new(&program, &exchanges(&program), &[("main.cpp", &driver("box.h", "tangle"))]);
    shell(build.path(), &format!("cc -c third.c && c++ {STRICT} -o run main.cpp box.cc third.o"));
    let (status, _, trace) = build.run("./run", &Patch::default());
    assert_eq!((status, trace.hits), (Some(0), program.statements().collect()));
}

#[test]
fn macros_around_namespaces_classes_and_functions_hide_no_function() {
    let source = "LIB_BEGIN_NAMESPACE\nclass LIB_API(x) A final : public B<int, 2> {\n  Q_OBJECT\n public slots:\n\
        A(int n) LIB_NOEXCEPT : B<int, 2>{n}, m(n + 1) { one(); }\n  ~A() override { two(); }\n\
        bool operator()(int a) const { return three(); }\n  template <class T, bool = (1 > 0)>\n\
        LIB_CONSTEXPR auto get(T&& t) && noexcept(true) -> std::map<int, T> { four(); }\n  int m{0};\n};\n\
        template <> inline int A::In<int>::f<2>(int n) try { five(); } catch (...) {}\n\
        A& A::operator=(A a) { auto s = R\"x(})x\"; six(1'000); }\nLIB_END_NAMESPACE\n";
    let program = parse("a.h", source);
    let text = |at| String::from_utf8_lossy(program.text(at));
    let named = |at| format!("{}: {}", program.function(at).unwrap().name, text(at));
    assert_eq!(
        Vec::from_iter(program.statements().map(named).filter(|it| !it.contains("auto s"))),
        [
            "A: B<int, 2>{n}",
            "A: m(n + 1)",
            "A: one();",
            "~A: two();",
            "operator(): return three();",
            "get: four();",
            "f: five();",
            "operator=: six(1'000);",
        ]
    );
}

#[test]
fn tests_and_their_helpers_are_not_edited() {
    let code = "int f() { return 1; }\n";
    for header in ["<gtest/gtest.h>", "\"gmock/gmock.h\"", "\"../catch.hpp\""] {
        assert!(texts(&parse("a.cc", format!("#include {header}\n{code}"))).is_empty());
    }
    let doctest = format!(
        "#include \"doctest.h\"\n{code}void g() {{ CHECK(f()); }}\nTEST_CASE(\"a\") {{ g(); }}\n"
    );
    assert_eq!(texts(&parse("a.cc", doctest)), ["return 1;"]);
    assert_eq!(
        texts(&parse("a.cc", format!("#include <gtest/gtest_prod.h>\n{code}"))),
        ["return 1;"]
    );
}

#[test]
fn a_member_is_reached_with_an_arrow_through_a_pointer_and_not_at_all_with_no_object() {
    let source = "class Box {\n public:\n  bool is_full() const { return load > 9; }\n  \
        static int other(int n) { return n * 2; }\n  \
        int sum(Box *next, Box &last) { return next->load + last.load; }\n  int load;\n};\n";
    let program = parse("a.hpp", source);
    let edits = |site| {
        let all = edits_at(&program, find(&program, site)).into_iter();
        String::from_iter(all.map(|it| String::from_utf8(applied(&program, &it.into())).unwrap()))
    };
    let in_method = edits("return next");
    assert!(in_method.contains("next->is_full()") && in_method.contains("last.is_full()"));
    assert!(!in_method.contains("next.is_full()"));
    let in_static = edits("return n * 2");
    assert!(in_static.lines().filter(|it| it.contains("other")).all(|it| !it.contains("load")));
}
