import { findInputs, type InputListing } from '../datasource/find.js'
import { openInputs } from '../datasource/open.js'
import type { ExecutionContext } from '../execution/context.js'
import type { RejectsFile } from '../execution/rejects.js'
import type { Job } from '../job/job.js'
import type { Report } from '../job/report.js'
import { isDirectoryOutput, openSink } from '../sinks/open.js'
import { executeJob } from './execute-job.js'

/** Runs a job into the file, stream or directory that it names. `explicitListing` replaces the job's inputs. */
export async function executeWriteJob(
  job: Job & { output: string },
  context: ExecutionContext,
  explicitListing?: InputListing,
  rejects?: RejectsFile,
): Promise<Report> {
  const listing = explicitListing ?? (await findInputs(job))
  if (isDirectoryOutput(job))
    return (await import('./directory-job.js')).executeDirectoryJob(job, listing, context, rejects)
  const sink = await openSink(job, job.output, context)
  return executeJob(job, () => openInputs(job, context, listing), sink, context, rejects)
}
