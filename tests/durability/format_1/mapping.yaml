# An ssm-local mapping. To accept an item, change `status: review` to `status: confirmed`,
# or `confirmed: false` to `confirmed: true`. Under `cells`, `cell: value` maps a cell
# and `cell: ''` leaves it empty.
format: 1
standard: GDC
version: 3.0.3
made_with: {dictionary: 3.0.3, encoder: all-distilroberta-v1+8553bc2f1448, index: 44e9557124ae, ssm-local: 0.1.0}
case_key: {column: Patient ID, confirmed: true}
index_date: {column: Diagnosed, confirmed: true, date_order: dmy}
site: {name: Pancreas, confirmed: true}
create_parents: true
record_per_row: [follow_up]
accept: [negative_follow_up]
keep_sensitive:
- {column: Ward}
constants:
- {target: treatment.treatment_type, value: Chemotherapy, group: chemo}
links:
- column: Sex
  target: demographic.gender
  reason: decided by reviewer
  cells: {Female: female, Male: male, Zq: unknown}
- column: Weight
  target: other_clinical_attribute.weight
  reason: decided by reviewer
  unit: lb
  several: max
  cells:
    150; 154: {value: '', status: review, confidence: 0.0, decided_by: model, reason: 'holds several values: choose to split them, combine them or leave them out'}
- column: Seen
  target: follow_up.days_to_follow_up
  reason: decided by reviewer
  unit: date
  date_order: dmy
- column: Stage
  target: diagnosis.ajcc_pathologic_stage
  reason: decided by reviewer
  when:
  - column: Staging
    is: [pathologic]
  cells: {Stage I: Stage I, Stage II: Stage II}
- column: Chemo
  target: treatment.treatment_or_therapy
  reason: decided by reviewer
  group: chemo
  cells: {'No': 'no', 'Yes': 'yes'}
no_match:
- {column: Diagnosed}
- {column: Staging}
- {column: Ward}
