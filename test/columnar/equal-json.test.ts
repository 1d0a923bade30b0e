import { expect, test } from 'vitest'
import { isEqualJson } from '../../src/columnar/equal-json.js'

test.each([
  ['1.50', '15e-1'],
  ['100', '1E+2'],
  ['-0.0', '0'],
  ['"\\u00e5\\/"', '"å/"'],
  ['{"a":[1, 2],"b":"\\"1.0"}', '{"b":"\\"1.0","c":null,"a":[1.0,2]}'],
])('%s and %s are the same value', (a, b) => expect(isEqualJson(a, b)).toBe(true))

test.each([
  ['9007199254740993', '9007199254740992'],
  ['1', '"1"'],
  ['1', '"n1e0"'],
  ['1', '-1'],
  ['"1.0"', '"1"'],
  ['[null]', '[]'],
  ['{}', '[]'],
  ['{"a":0}', '{}'],
  ['{', '['],
])('%s and %s differ', (a, b) => expect(isEqualJson(a, b)).toBe(false))
