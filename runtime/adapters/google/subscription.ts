import {
  Duration,
  type Message,
  PubSub,
  type Subscription as SdkSubscription,
  SubscriptionCloseBehaviors,
} from '@google-cloud/pubsub';
import { z } from 'zod';
import { FirnError, messageOf } from '../../core/errors.ts';
import type { Subscription } from '../../snowplow/ports.ts';
import type { GoogleAccess } from './access.ts';
import { callRest } from './rest.ts';

/** Back-pressure: Pub/Sub stops sending while this much is unacknowledged. */
const FLOW_CONTROL = {
  maxBytes: 128 * 1024 ** 2,
  maxMessages: 100_000,
  allowExcessMessages: false,
};

/** The error kind and the remedy for a gRPC status. */
const GRPC_ERRORS = {
  5: ['not-found', "run `cdktf deploy '*'`, which makes the subscription"],
  7: ['denied', 'deploy again to restore the grants'],
} as const;

function subscriptionError(name: string, error: Error & { code?: number }): FirnError {
  const [kind, remedy] = GRPC_ERRORS[error.code as 5 | 7] ?? ['unavailable', 'Firn tries again'];
  return new FirnError(kind, `pulling from ${name}: ${messageOf(error)}`, remedy, { cause: error });
}

export class PubSubSubscription implements Subscription {
  readonly #access: GoogleAccess;
  readonly #name: string;
  #open: { client: PubSub; subscription: SdkSubscription } | undefined;

  constructor(access: GoogleAccess, name: string) {
    this.#access = access;
    this.#name = `projects/${access.project}/subscriptions/${name}`;
  }

  #connect(): SdkSubscription {
    const { client: authClient, project } = this.#access;
    const client = new PubSub({ projectId: project, authClient });
    const subscription = client.subscription(this.#name, {
      flowControl: FLOW_CONTROL,
      streamingOptions: { maxStreams: 2 },
      // By default a message held for an hour stops counting, and an outage would fill the memory.
      maxExtensionTime: Duration.from({ hours: 7 * 24 }),
      closeOptions: {
        behavior: SubscriptionCloseBehaviors.NackImmediately,
        timeout: Duration.from({ seconds: 2 }),
      },
    });
    this.#open = { client, subscription };
    return subscription;
  }

  listen(...[onDelivery, onError]: Parameters<Subscription['listen']>): void {
    void this.close();
    this.#connect()
      .on('message', (message: Message) =>
        onDelivery({
          data: message.data,
          time: message.publishTime.getTime(),
          ack: () => message.ack(),
        }),
      )
      .on('error', (error) => onError(subscriptionError(this.#name, error)));
  }

  async close(): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    // Closing sends the acknowledgements that are waiting. If it fails, their messages come again.
    await open?.subscription.close().catch(() => undefined);
    await open?.client.close().catch(() => undefined);
  }

  async topic(): Promise<string> {
    const reply = z.object({ topic: z.string() });
    const call = { service: 'pubsub', path: `v1/${this.#name}`, reply };
    return (await callRest(this.#access, call)).topic;
  }
}
