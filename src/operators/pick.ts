import { pickColumns } from '../columnar/batch.js'
import { createColumnMatcher } from '../columnar/column-matcher.js'
import type { Field } from '../columnar/types.js'
import type { Operator } from '../execution/operator.js'
import { getIndexedName, type PickSpec } from './spec.js'

export function createPickOperator(spec: PickSpec, fields: Field[]): Operator {
  const indices = 'indices' in spec ? spec.indices : findIndices(fields, spec.names)
  return {
    outputFields: indices.map((i) => ('indices' in spec ? { ...fields[i], name: getIndexedName(i) } : fields[i])),
    acceptsSparse: true,
    processBatch: (batch) => ({ batch: pickColumns(batch, indices) }),
  }
}

function findIndices(fields: Field[], names: string[]): number[] {
  const isNamed = createColumnMatcher(names, true)
  return [...fields.keys()].filter((index) => isNamed(fields[index].name))
}
