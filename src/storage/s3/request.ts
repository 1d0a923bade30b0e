import { HeadBucketCommand, type S3Client, S3ServiceException } from '@aws-sdk/client-s3'
import { MarquetryError } from '../../job/error.js'
import { redactUrl } from '../redaction.js'
import { isTransientStatus, type RequestContext, TransientError, withRetries } from '../remote/retry.js'
import { getEndpoint, type S3Endpoint } from './client.js'

const TRANSIENT_CODES = [
  'RequestTimeout',
  'RequestTimeTooSkewed',
  'SlowDown',
  'InternalError',
  'ConditionalRequestConflict',
  'IncompleteBody',
]
/** A region that was launched after March 2019 responds with 400 where an older one redirects. */
const WRONG_REGION_STATUSES = [301, 307, 400]
const MIN_CLOCK_CORRECTION_MS = 60_000

/** An object, with the SDK's property names. A key is not percent-decoded. */
export interface ObjectLocation {
  Bucket: string
  Key: string
}

export function parseS3Url(url: string): ObjectLocation {
  const [, Bucket, Key] = /^[^/]+\/\/([^/]*)\/?(.*)$/s.exec(url) as RegExpExecArray
  if (/^[\w.-]+$/.test(Bucket)) return { Bucket, Key }
  const reason = 'an S3 URL is s3://BUCKET/KEY; credentials and the endpoint go in the AWS_* environment variables'
  throw new MarquetryError('usage', reason, { file: redactUrl(url) })
}

export interface S3Context extends RequestContext {
  bucket: string
}

export function createS3Context(url: string, signal?: AbortSignal): S3Context {
  return { file: redactUrl(url), bucket: parseS3Url(url).Bucket, signal }
}

export interface S3Request<T> {
  send(client: S3Client, options: { abortSignal?: AbortSignal }): Promise<T>
  /** Returns the result that an error of the SDK stands for, or throws. */
  recover?(error: Error, isRetry: boolean): T | Promise<T>
}

/** Sends a request under the retry policy that all storages share. */
export function requestS3<T>(context: S3Context, request: S3Request<T>): Promise<T> {
  return withRetries(context, (isRetry) => attemptS3(context, request, isRetry))
}

export async function attemptS3<T>(context: S3Context, request: S3Request<T>, isRetry = false): Promise<T> {
  try {
    return await sendToBucketRegion(context, request).catch((error) =>
      request.recover ? request.recover(error, isRetry) : Promise.reject(error),
    )
  } catch (error) {
    throw translateError(error as Error, context.file)
  }
}

export function getHttpStatus(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode
}

/** S3 sends the status 200 before it has finished a long operation, and may then stop after the XML declaration. */
export function requireResult<T>(value: T | undefined): T {
  if (value === undefined) throw new TransientError('S3 responded with 200, but the body has no result')
  return value
}

async function sendToBucketRegion<T>(context: S3Context, request: S3Request<T>): Promise<T> {
  const endpoint = await getEndpoint()
  for (let isRedirected = false; ; isRedirected = true) {
    const region = endpoint.getRegion(context.bucket)
    const client = endpoint.getClient(region)
    const clockOffsetMs = client.config.systemClockOffset
    try {
      return await request.send(client, { abortSignal: context.signal })
    } catch (error) {
      // The SDK corrects its clock from the Date header. An error for HEAD has no code that would tell of the skew.
      if (
        getHttpStatus(error) === 403 &&
        Math.abs(client.config.systemClockOffset - clockOffsetMs) > MIN_CLOCK_CORRECTION_MS
      )
        throw new TransientError("S3 rejected the request's time; the local clock differs from the server's")
      if (isRedirected || !WRONG_REGION_STATUSES.includes(getHttpStatus(error) ?? 0)) throw error
      const bucketRegion = getNamedRegion(error) ?? (await lookUpRegion(endpoint, client, context))
      if (bucketRegion === undefined || bucketRegion === region) throw error
      endpoint.bucketRegions.set(context.bucket, bucketRegion)
    }
  }
}

function getNamedRegion(error: unknown): string | undefined {
  const { $response, Region } = error as { $response?: { headers: Record<string, string> }; Region?: string }
  const region = $response?.headers['x-amz-bucket-region'] ?? Region
  // It becomes part of a host name.
  return region !== undefined && /^[a-z\d-]+$/i.test(region) ? region : undefined
}

/** HeadBucket names the region whatever its status is. */
async function lookUpRegion(
  endpoint: S3Endpoint,
  client: S3Client,
  { bucket, signal }: S3Context,
): Promise<string | undefined> {
  return (
    endpoint.bucketRegions.get(bucket) ??
    client
      .send(new HeadBucketCommand({ Bucket: bucket }), { abortSignal: signal })
      .then(({ BucketRegion }) => getNamedRegion({ Region: BucketRegion }), getNamedRegion)
  )
}

function translateError(error: Error, file: string): Error {
  if (error.name === 'CredentialsProviderError') {
    const cause = redactSecrets(error.message).replace(/\s+/g, ' ').trim()
    const remedy =
      'set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or for a public bucket AWS_NO_SIGN_REQUEST=true'
    return new MarquetryError('io', `no usable AWS credentials were found (${cause}); ${remedy}`, { file })
  }
  if (error.name === 'NoSuchBucket') return new MarquetryError('not-found', 'no such bucket', { file })
  const status = getHttpStatus(error)
  const isServiceError = error instanceof S3ServiceException
  if (status === undefined && !TRANSIENT_CODES.includes(error.name)) return error
  if ((status ?? 200) < 300 && !isServiceError)
    return new TransientError('the response of S3 is truncated or malformed')
  const hasCode = isServiceError && !error.message.startsWith('Unknown')
  const reason = `S3 responded with ${status}${hasCode ? ` ${error.name}: ${redactSecrets(error.message)}` : ''}`
  const isTransient = isTransientStatus(status ?? 0) || TRANSIENT_CODES.includes(error.name)
  return isTransient ? new TransientError(reason) : new Error(reason)
}

/** Some stores quote the request's headers when they reject it, and a credential process's output may be quoted too. */
function redactSecrets(message: string): string {
  return message.replace(/(Credential|Signature|Security-Token|SecretAccessKey|SessionToken)"?[=:]\s*\S+/gi, '$1=…')
}
