import { expect, test } from 'vitest'
import { parseType } from '../../src/columnar/type-text.js'
import { createField } from '../../src/columnar/types.js'
import { createValuesTest } from '../../src/expr/condition.js'
import { createVariable, NULL } from '../../src/expr/expression.js'
import { createConstantPredicate, createPairTest } from '../../src/expr/functions/comparison-predicates.js'
import { createComparer, EQUAL, GREATER, LESS, UNORDERED } from '../../src/expr/order.js'
import { Scope } from '../../src/expr/scope.js'
import { createRandom } from '../support/random.js'
import { compareValues, createColumn, createValue } from '../support/random-columns.js'

const MASKS = [LESS, LESS | EQUAL, EQUAL, GREATER | EQUAL, GREATER, LESS | GREATER | UNORDERED]
const UNSELECTED = 7
const ROW_COUNT = 90

function computeExpectedResult(mask, left, right) {
  if (left === null || right === null) return NULL
  const isUnordered = Number.isNaN(left) || Number.isNaN(right)
  return +((mask & (isUnordered ? UNORDERED : [LESS, EQUAL, GREATER][Math.sign(compareValues(left, right)) + 1])) !== 0)
}

test.each(['int32', 'int64', 'uint64', 'decimal(30,2)', 'float64', 'string', 'binary'])(
  'comparisons of %s set the reference result for the selected rows only',
  (typeName) => {
    const generator = createRandom(7)
    const type = parseType(typeName)
    const compare = createComparer(type, type)
    const operands = [0, 1].map((slot) => createVariable(slot, createField('', type)))
    for (let trial = 0; trial < 36; trial++) {
      const mask = MASKS[trial % MASKS.length]
      const [left, right] = operands.map(() => Array.from({ length: ROW_COUNT }, () => createValue(type, generator)))
      const constant = createValue(type, generator, false)
      const columns = [left, right].map((values) => createColumn(type, values, generator.chance(0.5)))
      const rows = Int32Array.from(left.keys()).filter(() => generator.chance(0.7))
      const predicate = createConstantPredicate(mask, type, createColumn(type, [constant]), compare)
      for (const [runTest, getRight] of [
        [createValuesTest(operands[0], predicate), () => constant],
        [createPairTest(mask, operands[0], operands[1], compare), (row) => right[row]],
      ]) {
        const results = new Uint8Array(ROW_COUNT).fill(UNSELECTED)
        runTest(new Scope(ROW_COUNT, (slot) => columns[slot], expect.unreachable, {}), rows, results, NULL)
        expect([...results]).toEqual(
          left.map((value, row) =>
            rows.includes(row) ? computeExpectedResult(mask, value, getRight(row)) : UNSELECTED,
          ),
        )
      }
    }
  },
)
