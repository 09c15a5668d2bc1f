# An ssm-local mapping. To accept an item, change `status: review` to `status: confirmed`,
# or `confirmed: false` to `confirmed: true`. Under `cells`, `cell: value` maps a cell
# and `cell: ''` leaves it empty. Unsettled cells that may identify someone are not listed:
# `ssm-local values` shows them.
format: 2
standard: GDC
version: 3.0.3 with changes to 4.0.3
made_with: {dictionary: 3.0.3 with changes to 4.0.3, encoder: all-distilroberta-v1+59af725f7589, index: 30efbf6ab9e8, ssm-local: 0.1.0}
cohort: A
prefix_ids: true
case_key: {column: 'Patients: Patient ID', confirmed: true}
joins:
- {column: 'Visits: Subject', confirmed: true}
keep_rows: '[Height] < 66'
pseudonymize: true
index_date: {column: 'Patients: Diagnosed', confirmed: true, date_order: dmy, event: Diagnosis}
site: {name: Bronchus and lung, confirmed: true}
create_parents: true
record_per_row: ['Visits: follow_up']
identified_by:
- {column: 'Visits: Visit'}
stable_ids: true
carry:
- {column: 'Patients: Ward'}
- {column: 'Patients: tall'}
derived:
  'Patients: tall': '"yes" if [Height] > 63 else "no"'
accept: [safe_ids]
keep_sensitive:
- {column: 'Patients: Ward'}
constants:
- {target: treatment.treatment_type, value: Chemotherapy, group: chemo}
- {target: diagnosis.diagnosis_is_primary_disease, value: 'true'}
- {target: case.disease_type, value: Not Reported}
- {target: demographic.ethnicity, value: not reported}
- {target: demographic.race, value: not reported}
- {target: demographic.sex_at_birth, value: not reported}
- {target: demographic.vital_status, value: Not Reported}
- {target: diagnosis.age_at_diagnosis, value: ''}
- {target: diagnosis.morphology, value: Not Reported}
- {target: diagnosis.primary_diagnosis, value: Not Reported}
- {target: diagnosis.site_of_resection_or_biopsy, value: Not Reported}
- {target: diagnosis.tissue_or_organ_of_origin, value: Not Reported}
- {target: treatment.treatment_type, value: Not Reported}
- {target: follow_up.days_to_follow_up, value: ''}
links:
- column: 'Patients: Sex'
  target: demographic.sex_at_birth
  reason: decided by reviewer
  cells:
    Female: {value: female, status: matched, confidence: 1.0, decided_by: model, mark: facf8}
    Male: {value: male, status: matched, confidence: 1.0, decided_by: model, mark: fabce}
    Zq: unknown
- column: 'Patients: Height'
  target: other_clinical_attribute.height
  reason: decided by reviewer
  unit: in
  to_unit: cm
  typical: 64.0
  several: split
- column: 'Patients: Seen'
  target: diagnosis.days_to_last_follow_up
  reason: decided by reviewer
  unit: date
  date_order: dmy
  to_unit: days
- column: 'Patients: Stage'
  target: diagnosis.ajcc_pathologic_stage
  reason: decided by reviewer
  when:
  - column: 'Patients: Staging'
    is: [pathologic]
  cells:
    Stage I: {value: Stage I, status: matched, confidence: 1.0, decided_by: model, mark: 8172f}
    Stage II: {value: Stage II, status: matched, confidence: 1.0, decided_by: model, mark: 750dc}
- column: 'Patients: Chemo'
  target: treatment.treatment_or_therapy
  reason: decided by reviewer
  group: chemo
  cells:
    'No': {value: 'no', status: matched, confidence: 1.0, decided_by: model, mark: '73982'}
    'Yes': {value: 'yes', status: matched, confidence: 1.0, decided_by: model, mark: 59b17}
- column: 'Visits: Day'
  target: follow_up.days_to_follow_up
  reason: decided by reviewer
  unit: days
  to_unit: days
  typical: 64.0
- column: 'Visits: ECOG'
  target: follow_up.ecog_performance_status
  reason: decided by reviewer
  cells:
    '0': {value: '0', status: matched, confidence: 1.0, decided_by: model, mark: 0e4fc}
    '1': {value: '1', status: matched, confidence: 1.0, decided_by: model, mark: 28ecb}
    '2': {value: '2', status: matched, confidence: 1.0, decided_by: model, mark: '43092'}
- column: 'Patients: Stage'
  target: diagnosis.ajcc_clinical_stage
  follows: diagnosis.ajcc_pathologic_stage
  when:
  - column: 'Patients: Staging'
    is: [clinical]
  cells:
    Stage I: {value: Stage I, status: matched, confidence: 1.0, decided_by: model, mark: 8172f}
    Stage II: {value: Stage II, status: matched, confidence: 1.0, decided_by: model, mark: 750dc}
no_match:
- {column: 'Patients: Diagnosed'}
- {column: 'Patients: Staging'}
- {column: 'Patients: Ward'}
- {column: 'Visits: Visit'}
