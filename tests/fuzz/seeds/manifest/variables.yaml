items:
- {kind: Secret, metadata: {name: s}, data: {K: aGk=}, stringData: {L: x}}
- {kind: ConfigMap, metadata: {name: c}, data: {M: !!binary aGk=}}
- name: app
  resources: {limits: {cpu: 1.5, memory: 2Gi}}
  envFrom: [{prefix: P_, configMapRef: {name: c}}, {secretRef: {name: t, optional: true}}]
  env:
  - {name: A, valueFrom: {secretKeyRef: {name: s, key: K}}}
  - {name: B, value: $(A)$(A)$$(C)}
  - {name: C, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
  - {name: D, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}
  livenessProbe: {exec: {command: [cat, $(A), $(B), "|", $HOME]}}
kind: List
