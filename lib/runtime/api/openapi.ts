import { z } from 'zod';
import { catalogueInputSchema } from '../../billing/catalogue/catalogue';
import { batchSchema, singleSchema } from '../../billing/entitlement/question';
import { linkSchema } from '../../billing/links/tokens';
import { config } from '../../platform/config';
import type { KeyScope } from '../../admin/settings/credentials';
import {
  billingQuerySchema,
  changesQuerySchema,
  eventsQuerySchema,
  grantRequestSchema,
  holdingsQuerySchema,
  idempotencyKeySchema,
  portalRequestSchema,
} from './requests';
import * as responses from './responses';

interface Operation {
  id: string;
  summary: string;
  scope: KeyScope;
  query?: z.ZodType;
  headers?: z.ZodType;
  body?: z.ZodType;
  /** Absent where the answer is plain text. */
  response?: z.ZodType;
}

const PATHS: Record<string, Record<string, Operation>> = {
  '/entitlements': {
    get: {
      id: 'check',
      summary: 'Is access paid for? Give exactly one of customer_id, account and subscription_id.',
      scope: 'site',
      query: singleSchema,
      response: responses.answerResponse,
    },
  },
  '/entitlements/batch': {
    post: {
      id: 'checkMany',
      summary: 'Up to 1,000 questions, answered in order. A 413 means that the answers are too large without brief.',
      scope: 'site',
      body: batchSchema,
      response: responses.batchResponse,
    },
  },
  '/billing': {
    get: {
      id: 'getBilling',
      summary: 'What a Billing page shows. Give exactly one of account and customer_id.',
      scope: 'site',
      query: billingQuerySchema,
      response: responses.billingResponse,
    },
  },
  '/portal-sessions': {
    post: {
      id: 'createPortalSession',
      summary: 'Links that sign in to Paddle’s portal. 403 unless a customer who pays for the account has the email.',
      scope: 'site',
      body: portalRequestSchema,
      response: responses.portalResponse,
    },
  },
  '/holdings': {
    get: {
      id: 'listHoldings',
      summary: 'The subscriptions, purchases and grants that are entitled now, by id.',
      scope: 'site',
      query: holdingsQuerySchema,
      response: responses.holdingsResponse,
    },
  },
  '/changes': {
    get: {
      id: 'listChanges',
      summary: 'The change feed. On a 410, start again without a cursor.',
      scope: 'site',
      query: changesQuerySchema,
      response: responses.changesResponse,
    },
  },
  '/checkout-tokens': {
    post: {
      id: 'createCheckoutToken',
      summary: 'Signed custom_data that links a purchase to an account.',
      scope: 'site',
      body: linkSchema,
      response: responses.tokenResponse,
    },
  },
  '/catalogue': {
    get: {
      id: 'getCatalogue',
      summary: 'The plans, and the prices and products that grant them.',
      scope: 'manage',
      response: catalogueInputSchema,
    },
    put: {
      id: 'putCatalogue',
      summary: 'Replaces the catalogue whole, and makes it read-only in the browser.',
      scope: 'manage',
      body: catalogueInputSchema,
      response: catalogueInputSchema,
    },
  },
  '/events': {
    get: {
      id: 'listEvents',
      summary: 'The journal, newest first.',
      scope: 'manage',
      query: eventsQuerySchema,
      response: responses.eventsResponse,
    },
  },
  '/events/{id}': {
    get: {
      id: 'getEvent',
      summary: 'An event with its deliveries and payload.',
      scope: 'manage',
      response: responses.eventResponse,
    },
  },
  '/events/{id}/replay': {
    post: {
      id: 'replayEvent',
      summary: 'Applies an event again. It never moves a subscription backwards.',
      scope: 'manage',
      response: responses.replayResponse,
    },
  },
  '/subscriptions/{id}/link': {
    put: {
      id: 'link',
      summary: 'Links a subscription to an account, whatever its events say.',
      scope: 'manage',
      body: linkSchema,
      response: responses.subscriptionResponse,
    },
    delete: {
      id: 'unlink',
      summary: 'Unlinks a subscription, through later renewals too.',
      scope: 'manage',
      response: responses.subscriptionResponse,
    },
  },
  '/transactions/{id}/link': {
    put: {
      id: 'linkPayment',
      summary: 'Links a payment’s purchases to an account, whatever its events say.',
      scope: 'manage',
      body: linkSchema,
      response: responses.purchasesResponse,
    },
    delete: {
      id: 'unlinkPayment',
      summary: 'Unlinks a payment’s purchases.',
      scope: 'manage',
      response: responses.purchasesResponse,
    },
  },
  '/grants': {
    post: {
      id: 'grant',
      summary: 'Gives a plan to an account or a customer. Requests with one Idempotency-Key make one grant.',
      scope: 'manage',
      headers: idempotencyKeySchema,
      body: grantRequestSchema,
      response: responses.grantResponse,
    },
  },
  '/grants/{id}': {
    delete: { id: 'revokeGrant', summary: 'Revokes a grant.', scope: 'manage', response: responses.grantResponse },
  },
  '/customers/{id}/personal-data': {
    delete: {
      id: 'eraseCustomer',
      summary: 'Erases a customer’s personal data. Their access is unchanged.',
      scope: 'manage',
      response: responses.erasedResponse,
    },
  },
  '/status': {
    get: {
      id: 'getStatus',
      summary: 'Whether all is well, for an outside monitor.',
      scope: 'manage',
      response: responses.statusResponse,
    },
  },
  '/metrics': { get: { id: 'getMetrics', summary: 'Metrics in Prometheus’s text format.', scope: 'manage' } },
};

function jsonSchema(schema: z.ZodType): z.core.JSONSchema.JSONSchema {
  return { ...z.toJSONSchema(schema, { io: 'input' }), $schema: undefined };
}

function content(schema: z.ZodType | undefined): object {
  return schema
    ? { 'application/json': { schema: jsonSchema(schema) } }
    : { 'text/plain': { schema: { type: 'string' } } };
}

function describe(path: string, { id, summary, scope, query, headers, body, response }: Operation): object {
  const inPath = path.includes('{id}') ? [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }] : [];
  const named = (where: string, given?: z.ZodType): object[] =>
    Object.entries((given && jsonSchema(given).properties) ?? {}).map(([name, schema]) => ({
      name,
      in: where,
      schema,
    }));
  return {
    operationId: id,
    summary,
    description: scope === 'site' ? 'Needs a site or manage key.' : 'Needs a manage key.',
    parameters: [...inPath, ...named('query', query), ...named('header', headers)],
    requestBody: body && { required: true, content: content(body) },
    responses: {
      200: { description: 'Success', content: content(response) },
      default: { description: 'An error, with a stable code', content: content(responses.errorResponse) },
    },
  };
}

export function openApiDocument(): object {
  return {
    openapi: '3.1.0',
    info: {
      title: 'Oarlock',
      version: '1',
      description: 'Is this customer’s access paid for right now? A key belongs to one environment.',
    },
    servers: [{ url: `${config().OARLOCK_URL}/api/v1` }],
    security: [{ key: [] }],
    components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
    paths: Object.fromEntries(
      Object.entries(PATHS).map(([path, methods]) => [
        path,
        Object.fromEntries(Object.entries(methods).map(([method, operation]) => [method, describe(path, operation)])),
      ]),
    ),
  };
}
