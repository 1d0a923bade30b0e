import { type Field, formatType, getChildFields } from '../columnar/types.js'
import type { Binder } from './binder.js'
import { createExprField, type Expr } from './expression.js'
import { createFieldAccess } from './functions/records.js'
import { createPlanError, createUnknownNameError, getItemName, type Item, type Span, type Star } from './syntax/tree.js'

/** A column of the result: an input column that is passed on as it is, or one that is computed. */
export type ProjectedColumn = { field: Field } & ({ slot: number; expr?: undefined } | { slot?: undefined; expr: Expr })

/** The columns that a `--select` list returns. One named with `as` replaces one from a `*`. */
export function bindProjection(items: readonly Item[], binder: Binder): ProjectedColumn[] {
  const columns = new Map<string, ProjectedColumn>()
  const hidden: ProjectedColumn[] = []
  const starred = new Set<string>()
  const add = (column: ProjectedColumn, span: Span, replaces: boolean) => {
    const { name } = column.field
    if (columns.has(name) && !(replaces && starred.delete(name))) {
      throw createPlanError(
        span,
        `two columns are named ${JSON.stringify(name)}; rename one with "as", or use * except (…)`,
      )
    }
    columns.set(name, column)
  }
  for (const item of items) {
    if (item.kind === 'star') {
      for (const column of expandStar(item, binder)) {
        add(column, item.span, false)
        starred.add(column.field.name)
      }
      continue
    }
    const name = getItemName(item)
    const slot = item.node.kind === 'name' ? binder.findSlot(item.node.name) : undefined
    const column =
      slot === undefined
        ? createComputedColumn(name, binder.check(item.node))
        : { field: { ...binder.fields[slot], name }, slot }
    if (item.hidden) hidden.push(column)
    else add(column, item.node.span, item.alias !== undefined)
  }
  return [...columns.values(), ...hidden]
}

function createComputedColumn(name: string, expr: Expr): ProjectedColumn {
  return { field: createExprField(name, expr), expr }
}

function expandStar({ of, except, span }: Star, binder: Binder): ProjectedColumn[] {
  const struct = of && binder.check(of)
  if (struct?.unknown) return []
  if (struct !== undefined && struct.type.kind !== 'struct') {
    throw createPlanError(span, `this is ${formatType(struct.type)}, which has no fields`)
  }
  const fields = struct === undefined ? binder.fields : getChildFields(struct.type)
  const names = fields.map(({ name }) => name)
  for (const { name, span } of except) {
    if (!names.includes(name))
      throw createUnknownNameError(span, struct === undefined ? 'column' : 'field', name, names)
  }
  const left = new Set(except.map(({ name }) => name))
  return fields.flatMap((field, slot): ProjectedColumn[] => {
    if (left.has(field.name)) return []
    // Each field gets a struct of its own to read, since an expression is used in one place.
    return [
      of === undefined ? { field, slot } : createComputedColumn(field.name, createFieldAccess(binder.check(of), slot)),
    ]
  })
}
