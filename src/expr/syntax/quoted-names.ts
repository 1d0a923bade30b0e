// In SQL, double quotes enclose a column name, and here they enclose a string. So that such a name is never silently taken
// for a constant, the parser flags each double-quoted string `mayBeName`, unless it is compared with a column.
import { quoteName } from '../../columnar/types.js'
import type { MarquetryError } from '../../job/error.js'
import { createPlanError, getColumnNames, type Node, type TextNode } from './tree.js'

/** Calls that compare their arguments with each other. */
const COMPARISONS = new Set([
  ...['==', '!=', '<', '<=', '>', '>=', 'in', 'between', 'nullif'],
  ...['is like', 'is ilike', 'like', 'contains', 'starts_with', 'ends_with', 'position', 'strpos', 'index_of'],
])
/** Calls that search their first argument for their second. */
const SEARCHES = new Set(['[]', 'replace', 'split', 'split_part'])

/** Clears `mayBeName` on those arguments of a call that it compares with a column, or that are keys of a map. */
export function markStringLiterals(name: string, args: Node[]): void {
  const readsColumn = (node: Node) => getColumnNames(node).length > 0
  if (COMPARISONS.has(name) && args.some(readsColumn)) args.forEach(markLiteral)
  else if (SEARCHES.has(name) && args.length > 1 && readsColumn(args[0])) markLiteral(args[1])
  else if (name === 'map') args.filter((_, index) => index % 2 === 0).forEach(markLiteral)
  // The arguments of `case` are its subject, pairs of a value and a result, and an optional default.
  else if (name === 'case' && args.length > 0 && readsColumn(args[0]))
    args.filter((_, index) => index % 2 === 1 && index < args.length - 1).forEach(markLiteral)
}

function markLiteral(node: Node): void {
  if (node.kind === 'text') node.mayBeName = undefined
  else if (node.kind === 'call' && node.name === 'list') node.args.forEach(markLiteral)
}

export function createQuotedNameError({ value, span }: TextNode): MarquetryError {
  const name = quoteName(value)
  const column = name.startsWith('`') ? name : `\`${name}\``
  const string = `'${value.replaceAll("'", "''")}'`
  return createPlanError(
    span,
    `double quotes make a string; write ${column} in backticks for the column, or ${string} for the string`,
  )
}
