import { BACKSLASH } from '../../columnar/ascii.js'
import type { Column } from '../../columnar/column.js'
import { BOOL, createListType, INT64, STRING } from '../../columnar/types.js'
import { type Call, defineScalarFunction, type FunctionDefinition } from '../call.js'
import { createCondition, createValuesTest } from '../condition.js'
import { type Expr, foldConstant } from '../expression.js'
import { checkBytes } from '../gather.js'
import { createRowwiseExpr } from '../rowwise.js'
import { countCodePoints, findBytes, matchesAt, skipForward } from '../utf8.js'
import { getStringBytes, getStringEnd, getStringStart } from '../values.js'
import { createContains } from './membership.js'
import { appendText, createLowerCase } from './text.js'

/** A test of `bytes[start, end)` against `other[from, to)`. */
type Match = (bytes: Uint8Array, start: number, end: number, other: Uint8Array, from: number, to: number) => boolean

function createMatchCondition([text, other]: Expr[], match: Match): Expr {
  if (other.constant === undefined || other.constant.isNull(0)) {
    return createRowwiseExpr(BOOL, [text, other], (out, row, a, b) => {
      out.appendBool(
        match(
          getStringBytes(a),
          getStringStart(a, row),
          getStringEnd(a, row),
          getStringBytes(b),
          getStringStart(b, row),
          getStringEnd(b, row),
        ),
      )
    })
  }
  const fixed = other.constant.getBytes(0)
  return createCondition(
    createValuesTest(text, ({ bytes, offsets }, rows, results) => {
      for (let i = 0; i < rows.length; i++) {
        results[rows[i]] = +match(bytes, offsets[rows[i]], offsets[rows[i] + 1], fixed, 0, fixed.length)
      }
    }),
  )
}

/** Only the last wildcard for many is ever tried again, so no pattern takes more than its length times the text's. */
function createWildcardMatch(anyRun: string, anyOne: string): Match {
  const [many, one] = [anyRun.charCodeAt(0), anyOne.charCodeAt(0)]
  return (bytes, start, end, pattern, from, to) => {
    let [at, next] = [start, from]
    let [retryAt, retryNext] = [start, -1]
    while (at < end) {
      const symbol = next < to ? pattern[next] : -1
      const escaped = symbol === BACKSLASH && next + 1 < to ? 1 : 0
      if (symbol === many) {
        if (++next === to) return true
        retryAt = at
        retryNext = next
      } else if (symbol === one) {
        at = skipForward(bytes, at, end, 1)
        next++
      } else if (symbol >= 0 && pattern[next + escaped] === bytes[at]) {
        at++
        next += 1 + escaped
      } else if (retryNext < 0) return false
      else {
        const first = pattern[retryNext]
        retryAt = skipForward(bytes, retryAt, end, 1)
        if (first !== one && first !== BACKSLASH) while (retryAt < end && bytes[retryAt] !== first) retryAt++
        at = retryAt
        next = retryNext
      }
    }
    while (next < to && pattern[next] === many) next++
    return next === to
  }
}

const like = createWildcardMatch('%', '_')

function getTextArgs(call: Call): Expr[] {
  return call.checkArity(2).getArgs('text')
}

/** The next offset of the row's `needle` in its `text` from `at` on, or -1. An empty needle is nowhere. */
function findNextMatch(text: Column, needle: Column, row: number, at: number): number {
  const from = getStringStart(needle, row)
  const to = getStringEnd(needle, row)
  return from === to
    ? -1
    : findBytes(getStringBytes(text), at, getStringEnd(text, row), getStringBytes(needle), from, to)
}

export const SEARCH: Record<string, FunctionDefinition> = {
  'is like': (call) => createMatchCondition(getTextArgs(call), like),
  'is ilike': (call) =>
    createMatchCondition(
      getTextArgs(call).map((text) => (text.constant ? foldConstant(createLowerCase(text)) : createLowerCase(text))),
      like,
    ),
  like(call) {
    if (/^[^*?]*%[^*?]*$/.test(call.checkArity(2).getArg(1).loose ?? '')) {
      throw call.createError('like() takes * and ? as wildcards; for % write text like "pattern"', 1)
    }
    return createMatchCondition(getTextArgs(call), createWildcardMatch('*', '?'))
  },
  contains(call) {
    const [container, value] = call.checkArity(2).getArgs()
    if (container.type.kind === 'list' || container.type.kind === 'map')
      return createContains(container, value, call.getSpan(1))
    if (container.unknown) return createContains(call.getArg(0, 'list'), value, call.getSpan(1))
    return createMatchCondition(
      getTextArgs(call),
      (bytes, start, end, other, from, to) => findBytes(bytes, start, end, other, from, to) >= 0,
    )
  },
  starts_with: (call) =>
    createMatchCondition(
      getTextArgs(call),
      (bytes, start, end, other, from, to) => to - from <= end - start && matchesAt(bytes, start, other, from, to),
    ),
  ends_with: (call) =>
    createMatchCondition(
      getTextArgs(call),
      (bytes, start, end, other, from, to) =>
        to - from <= end - start && matchesAt(bytes, end - (to - from), other, from, to),
    ),
  position: defineScalarFunction(['text', 'text'], INT64, (out, row, a, b) => {
    const at = findBytes(
      getStringBytes(a),
      getStringStart(a, row),
      getStringEnd(a, row),
      getStringBytes(b),
      getStringStart(b, row),
      getStringEnd(b, row),
    )
    out.appendInt(at < 0 ? 0 : countCodePoints(getStringBytes(a), getStringStart(a, row), at) + 1)
  }),
  replace: defineScalarFunction(['text', 'text', 'text'], STRING, (out, row, a, b, c) => {
    let from = getStringStart(a, row)
    for (let at = findNextMatch(a, b, row, from); at >= 0; at = findNextMatch(a, b, row, from)) {
      out.data.append(getStringBytes(a), from, at)
      appendText(out.data, c, row)
      checkBytes(out.data.length)
      from = at + getStringEnd(b, row) - getStringStart(b, row)
    }
    out.appendBytes(getStringBytes(a), from, getStringEnd(a, row))
  }),
  split: defineScalarFunction(['text', 'text'], createListType(STRING), (out, row, a, b) => {
    const parts = out.children[0]
    const bytes = getStringBytes(a)
    const end = getStringEnd(a, row)
    const width = getStringEnd(b, row) - getStringStart(b, row)
    let from = getStringStart(a, row)
    if (width === 0) return 'the separator is empty'
    for (let at = findNextMatch(a, b, row, from); at >= 0; at = findNextMatch(a, b, row, from)) {
      parts.appendBytes(bytes, from, at)
      from = at + width
    }
    parts.appendBytes(bytes, from, end)
    out.endList()
  }),
  split_part: defineScalarFunction(['text', 'text', 'integer'], STRING, (out, row, a, b, c) => {
    const width = getStringEnd(b, row) - getStringStart(b, row)
    let from = getStringStart(a, row)
    let part = c.getNumber(row)
    if (part === 0) return 'parts count from 1'
    if (part < 0) {
      for (let at = findNextMatch(a, b, row, from); at >= 0; at = findNextMatch(a, b, row, at + width)) part++
      part += 2
    }
    let at = findNextMatch(a, b, row, from)
    for (; part > 1 && at >= 0; part--) {
      from = at + width
      at = findNextMatch(a, b, row, from)
    }
    if (part === 1) out.appendBytes(getStringBytes(a), from, at < 0 ? getStringEnd(a, row) : at)
    else out.appendNulls()
  }),
}
