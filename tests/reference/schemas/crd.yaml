# A kind with most of what a CRD can ask: defaults, bounds, patterns, keyed lists, alternatives and CEL.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: queues.example.com }
spec:
  group: example.com
  names: { kind: Queue, plural: queues }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [mode, minWorkers, store]
              x-kubernetes-validations:
                - { rule: self.minWorkers <= self.maxWorkers, message: minWorkers is above maxWorkers }
                - { rule: "self.mode != 'Ordered' || has(self.partitionKey)", message: Ordered needs a partitionKey }
                - { rule: self.mode == oldSelf.mode, message: mode cannot change }
              properties:
                mode: { type: string, enum: [Ordered, Parallel], default: Parallel }
                partitionKey: { type: string, minLength: 1, maxLength: 15, pattern: "^[a-z]+$" }
                minWorkers: { type: integer, minimum: 0 }
                maxWorkers: { type: integer, maximum: 1000, default: 1 }
                ratio: { type: number, minimum: 0, exclusiveMinimum: true }
                description: { type: string, nullable: true }
                timeout:
                  type: string
                  maxLength: 30
                  x-kubernetes-validations: [{ rule: duration(self) >= duration('1s') }]
                size: { x-kubernetes-int-or-string: true }
                durable: { type: boolean }
                topics:
                  type: array
                  minItems: 1
                  maxItems: 5
                  x-kubernetes-list-type: set
                  items: { type: string, maxLength: 30 }
                  x-kubernetes-validations: [{ rule: "self.all(topic, !topic.startsWith('/'))" }]
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: { type: integer, format: int32 }
                      protocol: { type: string, default: TCP }
                store:
                  type: object
                  oneOf: [{ required: [disk] }, { required: [bucket] }]
                  properties: { disk: { type: string }, bucket: { type: string } }
                weights: { type: object, additionalProperties: { type: integer } }
                extra: { type: object, x-kubernetes-preserve-unknown-fields: true }
