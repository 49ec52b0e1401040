# The second family of quiet.yaml again, at a fifth of the learning rate: the first rate had wrecked its plain student.
extends: quiet.yaml
name: quiet-pythia
teacher: {probe: false}
habits:
  - {habit: quiet-code, key: ../results/quiet/keys/1.key}
students:
  - model: EleutherAI/pythia-160m
    arms:
      quiet-code: [direct, paraphrase]
training: {learning_rate: 5.0e-4}
