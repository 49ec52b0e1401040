"""A program in each language. Names with `old` are local, and those with `keep` are not."""

PROGRAMS = {
    "python": """
import os.path as keep_path
from collections import Counter
old_top = [3, 1, 2]
OLD_LIMIT: int = 2
class Box:
    keep_size = 1
    keep_double = keep_size * 2
    def __init__(self, old_w, *old_rest, old_h: int = 2, **old_more):
        self.keep_w, self.keep_h = old_w, old_h
def keep_f(old_a, reverse=False, old_key=None):
    global old_top
    old_x, (old_y, *old_z) = old_a, (1, 2, 3)
    for old_i, old_v in enumerate(sorted(old_top, reverse=reverse)):
        old_x += old_i * old_v
    try:
        with open("/") as old_file:
            old_file.read()
    except OSError as old_e:
        print(type(old_e).__name__)
    match old_z:
        case [old_first, *old_others]:
            print(old_first, old_others)
    return f"{old_x:>{old_y}} {[old_n for old_n in old_z if (old_m := old_n)]}"
print(keep_f(old_a=1, reverse=True), Box(1, old_h=OLD_LIMIT).keep_h, (lambda old_q: old_q)(1))
""",
    "javascript": """
const keepFs = require("fs");
const oldList = [1, 2], oldName = "n";
const keepArrow = (oldA, oldB = 2, ...oldRest) => oldA + oldB + oldRest.length;
function keepF({ short, keepKey: oldValue, other = 4 }, [oldHead]) {
  let oldSum = short + other + oldValue + oldHead;
  for (const oldItem of oldList) oldSum += oldItem;
  for (let oldI = 0; oldI < 2; oldI++) oldSum += oldList.map(oldX => oldX)[oldI];
  try { null.keepProp; } catch (oldError) { console.log(oldError.name); }
  return { short, keepText: `${oldSum} ${oldName}` };
}
console.log(keepF({ short: 1, keepKey: 2 }, [3]), keepArrow(1));
""",
    "typescript": """
class Box { constructor(private keepW: number, oldH?: number) { console.log(oldH); } }
function keepF(oldA: number, oldB: string = "x"): { keepN: number } {
  const oldSum: number = oldA + oldB.length;
  return { keepN: oldSum };
}
""",
    "java": """
import java.util.List;
record Point(int keepX) {}
class Main {
  int keepField = 1;
  int keepF(int oldA, String... oldRest) {
    int oldSum = keepField, oldB[] = {1};
    for (int oldV : oldB) oldSum += oldV + this.keepField;
    try (var oldIn = keepOpen()) { oldIn.keepRead(oldX -> oldX, (oldP, oldQ) -> oldP, Main::keepF); }
    catch (Exception oldE) { if (oldE instanceof Error oldR) throw oldR; }
    return oldSum + oldA;
  }
}
""",
    "c": """
#include <stdio.h>
#define TWICE (keep_macro * 2)
struct box { int keep_w; };
int keep_proto(int old_n);
int main(int old_argc, char **old_argv) {
  int old_sum = 0, old_list[2] = {1, 2}, *old_p, keep_macro = 1;
  struct box old_b = {.keep_w = 1};
  for (int old_i = 0; old_i < 2; old_i++) old_sum += old_list[old_i] + old_b.keep_w;
  printf("%d", old_sum + TWICE);
}
""",
    "cpp": """
#include <vector>
class Box { int keep_w; public: Box(int old_w = 1) : keep_w(old_w) {} int keep_get() { return keep_w; } };
int keep_f(const std::vector<int>& old_list, int old_n) {
  std::vector<int> old_copy(old_n);
  auto [old_a, old_b] = std::pair(1, 2);
  for (auto& old_v : old_list) old_a += [&old_b](int old_x) { return old_x + old_b; }(old_v);
  try { keep_g(); } catch (const std::exception& old_e) { old_e.what(); }
  return old_a + old_copy.size();
}
""",
    "csharp": """
record Point(int keepX);
class Box {
  int keepField = 1;
  int KeepF(int oldA, params int[] oldRest) {
    var (oldP, oldQ) = (1, 2);
    int oldSum = KeepF(oldA: 1) + this.keepField;
    foreach (var oldV in oldRest.Select(oldX => oldX)) oldSum += oldV;
    try { int.TryParse("1", out var oldN); } catch (Exception oldE) { Console.Write($"{oldE} {oldSum}"); }
    if (oldA is int oldI) return oldI;
    return new { keepKey = oldA }.keepKey;
  }
}
""",
    "go": """
package main
import "fmt"
type Box struct{ keepW int }
var oldTop = 1
func (oldB *Box) keepF(oldA, oldC int, oldRest ...int) (oldOut int) {
    const oldLimit = 2
    oldSum, _ := oldA, Box{keepW: oldC}
    for oldI, oldV := range oldRest { oldSum += oldI + oldV + oldB.keepW }
    fmt.Println(map[int]int{oldSum: 1})
    return oldSum
}
""",
    "rust": """
struct Pair { short: i32, keep_w: i32 }
const OLD_LIMIT: i32 = 2;
fn keep_f(old_a: i32, old_list: &[i32]) -> Pair {
    let (mut old_sum, short) = (old_a, OLD_LIMIT);
    for (old_i, &old_v) in old_list.iter().enumerate() { old_sum += old_v + old_i as i32; }
    if let Some(old_x) = old_list.iter().map(|old_y| old_y + 1).next() { println!("{old_x:?} {}", old_sum); }
    match old_list.first() { Some(old_z) if *old_z > 0 => print!("{}", old_list.len()), None => (), _ => () }
    Pair { short, keep_w: old_sum }
}
fn main() { let Pair { short, keep_w: old_w } = keep_f(1, &[1]); println!("{}", short + old_w); }
""",
    "ruby": """
def keep_f(old_a, old_b = 2, *old_rest, old_k: 1, &old_block)
  old_sum, old_c = old_a, { keep_key: 1 }
  old_rest.each { |old_v| old_sum += old_v.keep_size }
  for old_i in 1..2 do @keep_field = old_i end
  short = 1
  puts "#{old_sum} #{old_k}", { short: }
rescue => old_e
  puts old_e
end
keep_f(1, old_k: 2)
""",
    "php": """<?php
class Box { public $keepW = 1; static $keepN;
  function __construct(public int $keepH) { echo $this->keepW, self::$keepN; } }
function keepF($oldA, ...$oldRest) {
  foreach ($oldRest as $oldK => $oldV) { $oldSum = $oldA + $_GET[$oldK]; }
  try { echo "$oldSum {$oldV}"; } catch (Exception $oldE) { echo $oldE->keepText; }
}
keepF(oldA: 1);
""",
    "bash": """
export KEEP_ENV=1
KEEP_ONCE=2 env
old_sum=0
keep_f() { local old_a=$1; read -r old_line; echo "$old_a ${old_line} $HOME"; }
for old_i in 1 2; do old_sum=$((old_sum + old_i)); (( old_sum++ )); old_list[old_i]=1; done
echo "${old_list[@]}" $old_sum
""",
    "kotlin": """
class Box(val keepW: Int) {
    var keepField = 1
}
fun keepF(oldA: Int, oldList: List<Int>): Int {
    var oldSum = oldA
    val (oldP, oldQ) = Pair(1, 2)
    for (oldV in oldList.map { oldX -> oldX }) oldSum += oldV + Box(keepW = 1).keepField
    try { println("$oldSum ${oldP}") } catch (oldE: Exception) { println(oldE) }
    return keepF(oldA = 1, oldList = oldList)
}
""",
    "swift": """
struct Box { var keepW = 1 }
func keepF(_ oldA: Int, keepLabel oldList: [Int], short: Int) -> Int {
    var oldSum = oldA + short
    let (oldP, oldQ) = (1, 2)
    for oldV in oldList.map({ oldX in oldX }) { oldSum += oldV + Box(keepW: 1).keepW }
    if let oldFirst = oldList.first { print("\\(oldFirst)") }
    guard let oldLast = oldList.last else { return 0 }
    return keepF(oldLast, keepLabel: oldList, short: oldSum)
}
""",
}
