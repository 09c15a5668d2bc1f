# An ssm-local mapping. To accept an item, change `status: review` to `status: confirmed`,
# or `confirmed: false` to `confirmed: true`. Under `cells`, `cell: value` maps a cell
# and `cell: ''` leaves it empty. Unsettled cells that may identify someone are not listed:
# `ssm-local values` shows them.
format: 2
standard: GDC
version: 3.0.3 with changes to 4.0.3
case_key: {column: 'Patients: Patient ID', confirmed: true}
joins:
- {column: 'Samples: Patient ID', confirmed: true}
- {column: 'Treatments: Patient ID', confirmed: true}
- {column: 'Visits: Patient ID', confirmed: true}
- {column: 'Labs: Subject', confirmed: true}
index_date: {column: 'Patients: Date of diagnosis', confirmed: true, date_order: ymd, event: Diagnosis}
site: {name: Colon, confirmed: false}
create_parents: false
record_per_row: ['Treatments: treatment', 'Visits: follow_up', 'Visits: other_clinical_attribute', 'Labs: molecular_test']
stable_ids: true
derived:
  'Patients: pT': 'tnm([Patients: TNM], "pT")'
  'Patients: pN': 'tnm([Patients: TNM], "pN")'
  'Patients: pM': 'tnm([Patients: TNM], "pM")'
  'Patients: Nodes positive': 'part([Patients: Lymph nodes (positive/examined)], 1)'
  'Patients: Nodes examined': 'part([Patients: Lymph nodes (positive/examined)], 2)'
  'Treatments: Agents of Drug': 'agents([Treatments: Drug])'
  'Visits: BMI': 'round({Visits: Weight (kg)} / ({Patients: Height (cm)} * 0.01) ** 2, 1)'
constants:
- {target: diagnosis.diagnosis_is_primary_disease, value: 'true'}
- {target: case.disease_type, value: Not Reported}
- {target: case.primary_site, value: Not Reported}
- {target: demographic.ethnicity, value: not reported}
- {target: demographic.sex_at_birth, value: not reported}
- {target: demographic.race, value: not reported}
- {target: demographic.vital_status, value: Not Reported}
- {target: diagnosis.age_at_diagnosis, value: ''}
- {target: diagnosis.morphology, value: Not Reported}
- {target: diagnosis.primary_diagnosis, value: Not Reported}
- {target: diagnosis.site_of_resection_or_biopsy, value: Not Reported}
- {target: diagnosis.tissue_or_organ_of_origin, value: Not Reported}
- {target: follow_up.days_to_follow_up, value: ''}
- {target: molecular_test.gene_symbol, value: Not Reported}
- {target: molecular_test.molecular_analysis_method, value: Not Reported}
- {target: molecular_test.test_result, value: Not Reported}
- {target: sample.preservation_method, value: Not Reported}
- {target: sample.specimen_type, value: Not Reported}
- {target: sample.tissue_type, value: Not Reported}
- {target: sample.tumor_descriptor, value: Not Reported}
- {target: treatment.treatment_type, value: Not Reported}
links:
- column: 'Patients: Sex'
  target: demographic.sex_at_birth
  cells:
    F: {value: female, status: matched, confidence: 0.96, decided_by: model, mark: facf8}
    M: {value: male, status: matched, confidence: 0.96, decided_by: model, mark: fabce}
- column: 'Patients: Age at diagnosis (years)'
  target: diagnosis.age_at_diagnosis
  unit: years
  unit_status: matched
  unit_decided_by: model
  unit_mark: 0922a
  unit_reason: the header says years
  to_unit: days
  typical: 58.0
- column: 'Patients: Date of diagnosis'
  target: diagnosis.days_to_diagnosis
  unit: date
  date_order: ymd
  unit_status: matched
  unit_decided_by: model
  unit_mark: 866d3
  unit_reason: dates that allow one order only
  to_unit: days
- column: 'Patients: Tumour site'
  target: diagnosis.tissue_or_organ_of_origin
  cells:
    Cecum: {value: Cecum, status: matched, confidence: 1.0, decided_by: model, mark: 4cb2b}
    Sigmoid colon: {value: Sigmoid colon, status: matched, confidence: 1.0, decided_by: model, mark: cc5b6}
    Ascending colon: {value: Ascending colon, status: matched, confidence: 1.0, decided_by: model, mark: 12c83}
- column: 'Patients: Histology'
  target: diagnosis.primary_diagnosis
  cells:
    Adenocarcinoma: {value: 'Adenocarcinoma, NOS', status: matched, confidence: 1.0, decided_by: model, mark: bf2dd}
- column: 'Patients: Height (cm)'
  target: other_clinical_attribute.height
  unit: cm
  unit_status: matched
  unit_decided_by: model
  unit_mark: a1049
  unit_reason: the header says cm
  to_unit: cm
  typical: 170.0
- column: 'Patients: Vital status'
  target: demographic.vital_status
  cells:
    Alive: {value: Alive, status: matched, confidence: 1.0, decided_by: model, mark: 26d3d}
    Dead: {value: Dead, status: matched, confidence: 1.0, decided_by: model, mark: 4eb1a}
- column: 'Patients: Date of death'
  target: demographic.days_to_death
  unit: date
  date_order: ymd
  unit_status: matched
  unit_decided_by: model
  unit_mark: 866d3
  unit_reason: dates that allow one order only
  to_unit: days
- column: 'Samples: Sample ID'
  target: sample.submitter_id
- column: 'Samples: Tissue type'
  target: sample.tissue_type
  cells:
    Tumor: {value: Tumor, status: matched, confidence: 1.0, decided_by: model, mark: '58627'}
    Normal: {value: Normal, status: matched, confidence: 1.0, decided_by: model, mark: '73448'}
- column: 'Samples: Collection date'
  target: sample.days_to_collection
  unit: date
  date_order: ymd
  unit_status: matched
  unit_decided_by: model
  unit_mark: 866d3
  unit_reason: dates that allow one order only
  to_unit: days
- column: 'Treatments: Drug'
  target: treatment.therapeutic_agents
  cells:
    CAPOX:
      value: Irinotecan
      status: review
      confidence: 0.49
      decided_by: model
      reason: the most alike value
      candidates: {Irinotecan: 0.49}
    Capecitabine: {value: Capecitabine, status: matched, confidence: 1.0, decided_by: model, mark: 60e7a}
    FOLFOX: {value: '', status: review, confidence: 0.0, decided_by: model, reason: no value is like it}
- column: 'Treatments: Start date'
  target: treatment.days_to_treatment_start
  unit: date
  date_order: ymd
  unit_status: matched
  unit_decided_by: model
  unit_mark: 866d3
  unit_reason: dates that allow one order only
  to_unit: days
- column: 'Treatments: End date'
  target: treatment.days_to_treatment_end
  unit: date
  date_order: ymd
  unit_status: matched
  unit_decided_by: model
  unit_mark: 866d3
  unit_reason: dates that allow one order only
  to_unit: days
- column: 'Visits: Date'
  target: follow_up.days_to_follow_up
  unit: date
  date_order: ymd
  unit_status: matched
  unit_decided_by: model
  unit_mark: 866d3
  unit_reason: dates that allow one order only
  to_unit: days
- column: 'Visits: ECOG'
  target: follow_up.ecog_performance_status
  cells:
    '0': {value: '0', status: matched, confidence: 1.0, decided_by: model, mark: 0e4fc}
    '2': {value: '2', status: matched, confidence: 1.0, decided_by: model, mark: '43092'}
    '1': {value: '1', status: matched, confidence: 1.0, decided_by: model, mark: 28ecb}
- column: 'Visits: Weight (kg)'
  target: other_clinical_attribute.weight
  unit: kg
  unit_status: matched
  unit_decided_by: model
  unit_mark: 9e5fb
  unit_reason: the header says kg
  to_unit: kg
  typical: 76.0
- column: 'Labs: Lab test'
  target: molecular_test.laboratory_test
  cells:
    Albumin: {value: Albumin, status: matched, confidence: 1.0, decided_by: model, mark: 8e258}
    Creatinine: {value: Creatinine, status: matched, confidence: 1.0, decided_by: model, mark: 2eb66}
    Hemoglobin: {value: Hemoglobin, status: matched, confidence: 1.0, decided_by: model, mark: a29c5}
- column: 'Labs: Test value'
  target: molecular_test.test_value
- column: 'Labs: Test units'
  target: molecular_test.test_units
  cells:
    g/L: {value: g/L, status: matched, confidence: 1.0, decided_by: model, mark: ba800}
    g/dL: {value: g/dL, status: matched, confidence: 1.0, decided_by: model, mark: f3b00}
    mg/dL: {value: mg/dL, status: matched, confidence: 1.0, decided_by: model, mark: '78184'}
- column: 'Labs: Date'
  target: molecular_test.days_to_test
  unit: date
  date_order: ymd
  unit_status: matched
  unit_decided_by: model
  unit_mark: 866d3
  unit_reason: dates that allow one order only
  to_unit: days
- column: 'Patients: Tumour site'
  target: case.primary_site
  status: matched
  decided_by: model
  mark: af950
  reason: follows from diagnosis.tissue_or_organ_of_origin
  follows: diagnosis.tissue_or_organ_of_origin
  cells:
    Cecum: {value: Colon, status: matched, confidence: 0.96, decided_by: model, mark: d763e}
    Sigmoid colon: {value: Colon, status: matched, confidence: 0.96, decided_by: model, mark: d763e}
    Ascending colon: {value: Colon, status: matched, confidence: 0.96, decided_by: model, mark: d763e}
- column: 'Patients: Histology'
  target: diagnosis.morphology
  status: matched
  decided_by: model
  mark: 4ad96
  reason: follows from diagnosis.primary_diagnosis
  follows: diagnosis.primary_diagnosis
  cells:
    Adenocarcinoma: {value: 8140/3, status: matched, confidence: 0.96, decided_by: model, mark: b9a3d}
- column: 'Patients: Histology'
  target: case.disease_type
  status: matched
  decided_by: model
  mark: 693a6
  reason: follows from diagnosis.primary_diagnosis
  follows: diagnosis.primary_diagnosis
  cells:
    Adenocarcinoma: {value: Adenomas and Adenocarcinomas, status: matched, confidence: 0.96, decided_by: model, mark: 2ca55}
- column: 'Patients: pT'
  target: diagnosis.ajcc_pathologic_t
  reason: 'a part of each cell of Patients: TNM'
  cells:
    T4a: {value: T4a, status: matched, confidence: 1.0, decided_by: model, mark: 76f7b}
    T2: {value: T2, status: matched, confidence: 1.0, decided_by: model, mark: 59ca4}
    T3: {value: T3, status: matched, confidence: 1.0, decided_by: model, mark: 7f693}
- column: 'Patients: pN'
  target: diagnosis.ajcc_pathologic_n
  reason: 'a part of each cell of Patients: TNM'
  cells:
    N0: {value: N0, status: matched, confidence: 1.0, decided_by: model, mark: 5ff31}
    N1a: {value: N1a, status: matched, confidence: 1.0, decided_by: model, mark: 9106a}
    N1b: {value: N1b, status: matched, confidence: 1.0, decided_by: model, mark: fae33}
    N2a: {value: N2a, status: matched, confidence: 1.0, decided_by: model, mark: cbf84}
- column: 'Patients: pM'
  target: diagnosis.ajcc_pathologic_m
  reason: 'a part of each cell of Patients: TNM'
  cells:
    M0: {value: M0, status: matched, confidence: 1.0, decided_by: model, mark: 050df}
- column: 'Patients: Nodes positive'
  target: pathology_detail.lymph_nodes_positive
  reason: 'a part of each cell of Patients: Lymph nodes (positive/examined)'
  plausible: {from: 0.0, to: 120.0}
- column: 'Patients: Nodes examined'
  target: pathology_detail.lymph_nodes_tested
  reason: 'a part of each cell of Patients: Lymph nodes (positive/examined)'
  plausible: {from: 0.0, to: 200.0}
- column: 'Treatments: Agents of Drug'
  target: treatment.therapeutic_agents
  reason: the usual agents of each regimen
  several: split
  cells:
    Capecitabine; Oxaliplatin:
      value: Capecitabine
      status: review
      confidence: 0.5
      decided_by: model
      reason: holds several values
      candidates: {Capecitabine: 0.5, Oxaliplatin: 0.5, Oxaliplatin Eluting Beads: 0.15}
      waits_for: several
    Oxaliplatin: {value: Oxaliplatin, status: matched, confidence: 1.0, decided_by: model, mark: '95620'}
    Capecitabine: {value: Capecitabine, status: matched, confidence: 1.0, decided_by: model, mark: 60e7a}
    Fluorouracil; Leucovorin; Oxaliplatin:
      value: Fluorouracil
      status: review
      confidence: 0.5
      decided_by: model
      reason: holds several values
      candidates: {Fluorouracil: 0.5, Leucovorin: 0.5, Oxaliplatin: 0.5, Leucovorin Calcium: 0.46, Topical Fluorouracil: 0.29}
      waits_for: several
    Fluorouracil: {value: Fluorouracil, status: matched, confidence: 1.0, decided_by: model, mark: d5355}
    Leucovorin: {value: Leucovorin, status: matched, confidence: 1.0, decided_by: model, mark: a6f05}
- column: 'Visits: BMI'
  target: other_clinical_attribute.bmi
  reason: the weight over the height squared
no_match:
- {column: 'Patients: TNM'}
- {column: 'Patients: Lymph nodes (positive/examined)'}
