// A k-way merge through a tree of losers, with offset-value coding: each input's next row is represented by the index at
// which its key first differs from the key that last beat it, and by its word there. The smaller code is the smaller key,
// which decides most matches without reading the keys.
import { loadWord, storeWord } from './arrays'
import { KEY_START, MERGE_INPUT_WORDS } from './row-layout'
import { findKeyMismatch } from './rows'

const EQUAL_CODE: u64 = 0
const EXHAUSTED_CODE: u64 = u64.MAX_VALUE
const MAX_WORD_INDEX: u32 = 0x7fffffff
const SIGN_BIT: u32 = 0x80000000

/** Sorted contiguous rows. The caller sets `head` and `end`, which are word offsets. */
@unmanaged
class MergeInput {
  head!: u32
  end!: u32
  code!: u64
}

@unmanaged
class MergeState {
  /** The smallest code among the rows that the winner beat, or 0 if that is unknown. */
  minRivalCode!: u64
  rows!: usize
  inputs!: usize
  inputCount!: u32
  /** The index of the losing input at each inner node, and of the winner at 0. */
  tree!: usize
}

function getInput(inputs: usize, index: u32): MergeInput {
  return changetype<MergeInput>(inputs + index * (MERGE_INPUT_WORDS << 2))
}

/** A `wordIndex` of 0 means that the keys are equal. */
function computeCode(row: usize, wordIndex: u32): u64 {
  if (wordIndex === 0) return EQUAL_CODE
  return (u64(MAX_WORD_INDEX - wordIndex) << 32) | u64(loadWord(row, wordIndex) ^ SIGN_BIT)
}

/** For inputs with equal codes: whether `left` wins. It recodes the loser. Of equal keys, the earlier input's wins. */
function breakTie(state: MergeState, left: u32, right: u32): bool {
  const code = getInput(state.inputs, left).code
  if (code === EQUAL_CODE || code === EXHAUSTED_CODE) return left < right
  const leftRow = state.rows + (getInput(state.inputs, left).head << 2)
  const rightRow = state.rows + (getInput(state.inputs, right).head << 2)
  const index = inline.always(findKeyMismatch(leftRow, rightRow, MAX_WORD_INDEX - u32(code >> 32) + 1))
  const isLeft = index === 0 ? left < right : i32(loadWord(leftRow, index)) < i32(loadWord(rightRow, index))
  getInput(state.inputs, isLeft ? right : left).code = inline.always(computeCode(isLeft ? rightRow : leftRow, index))
  return isLeft
}

/** Returns the winner below `node`. */
function buildTree(state: MergeState, node: u32): u32 {
  if (node >= state.inputCount) return node - state.inputCount
  const left = buildTree(state, 2 * node)
  const right = buildTree(state, 2 * node + 1)
  const leftCode = getInput(state.inputs, left).code
  const rightCode = getInput(state.inputs, right).code
  const isLeft = leftCode === rightCode ? breakTie(state, left, right) : leftCode < rightCode
  storeWord(state.tree, node, isLeft ? right : left)
  return isLeft ? left : right
}

function replayMatches(state: MergeState, input: u32): void {
  const tree = state.tree
  const inputs = state.inputs
  const parent = (input + state.inputCount) >> 1
  let winner = input
  let code = getInput(inputs, input).code
  for (let node = parent; node > 0; node >>= 1) {
    const rival = loadWord(tree, node)
    const rivalCode = getInput(inputs, rival).code
    let isRivalWinner = rivalCode < code
    if (rivalCode === code) isRivalWinner = !breakTie(state, winner, rival)
    // The outcome is unpredictable, so the two are swapped by a mask instead of a branch.
    const mask = -i32(isRivalWinner)
    const swap = (winner ^ rival) & mask
    storeWord(tree, node, rival ^ swap)
    winner ^= swap
    code ^= (code ^ rivalCode) & u64(i64(mask))
  }
  store<u32>(tree, winner)
  let minRivalCode = EQUAL_CODE
  if (winner === input) {
    minRivalCode = EXHAUSTED_CODE
    for (let node = parent; node > 0; node >>= 1)
      minRivalCode = min(minRivalCode, getInput(inputs, loadWord(tree, node)).code)
  }
  state.minRivalCode = minRivalCode
}

/** There must be at least one input, and none may be empty. `tree` has a word for each. */
export function startMerge(address: usize, rows: usize, inputs: usize, inputCount: u32, tree: usize): void {
  const state = changetype<MergeState>(address)
  state.minRivalCode = EQUAL_CODE
  state.rows = rows
  state.inputs = inputs
  state.inputCount = inputCount
  state.tree = tree
  for (let index: u32 = 0; index < inputCount; index++) {
    const input = getInput(inputs, index)
    input.code = computeCode(rows + (input.head << 2), KEY_START)
  }
  store<u32>(tree, buildTree(state, 1))
}

/**
 * Writes the starts of the next rows in order, and returns their number. It stops at `maxCount` rows, once they take
 * `maxWordCount` words, or before the row that starts at `stopStart`.
 */
export function mergeRows(address: usize, stopStart: u32, maxCount: u32, maxWordCount: u32, starts: usize): u32 {
  const state = changetype<MergeState>(address)
  const rows = state.rows
  let count: u32 = 0
  for (let wordCount: u32 = 0; count < maxCount && wordCount < maxWordCount; count++) {
    const winner = load<u32>(state.tree)
    const input = getInput(state.inputs, winner)
    const start = input.head
    if (input.code === EXHAUSTED_CODE || start === stopStart) break
    storeWord(starts, count, start)
    const size = loadWord(rows, start)
    const nextRow = rows + ((start + size) << 2)
    wordCount += size
    input.head = start + size
    let code = EXHAUSTED_CODE
    if (start + size < input.end)
      code = inline.always(
        computeCode(nextRow, inline.always(findKeyMismatch(rows + (start << 2), nextRow, KEY_START))),
      )
    input.code = code
    // Consecutive rows often come from one input. One that beats all its rivals leaves the tree unchanged.
    if (code !== EQUAL_CODE && code >= state.minRivalCode) inline.always(replayMatches(state, winner))
  }
  return count
}
