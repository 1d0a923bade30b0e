// Runs the saved job with a condition from the command line, and takes its rows through a cursor.
import { fileURLToPath } from 'node:url'
import { run } from 'marquetry'

const job = fileURLToPath(new URL('employees.yaml', import.meta.url))
const cursor = await run(job, { condition: process.argv[2] ?? 'DEPT == "HR"' })
for await (const { name, SALARY } of cursor) console.log(`${name} earns ${SALARY}`)
