# PIPELINE DEFINITION
# Name: textcnn-training
# Description: Train, evaluate and compare; publish and deploy a model that is promoted.
# Inputs:
#    canary_percent: int [Default: 0.0]
#    code_revision: str [Default: '']
#    collector_url: str [Default: 'http://textcnn-collector:8090']
#    data_repository: str [Default: '']
#    data_revision: str [Default: '']
#    data_uri: str [Default: 'demo']
#    deploy_model: bool [Default: True]
#    feedback_uri: str [Default: '']
#    gpu_count: str [Default: '0']
#    gpu_toleration: dict [Default: {'operator': 'Exists', 'key': 'nvidia.com/gpu', 'effect': 'NoSchedule'}]
#    gpu_type: str [Default: 'nvidia.com/gpu']
#    namespace: str [Default: '']
#    registry_uri: str [Default: 'pvc://textcnn/registry']
#    runtime: str [Default: '']
#    s3_secret: str [Default: '']
#    service_name: str [Default: 'textcnn']
#    service_url: str [Default: '']
#    settings: str [Default: '{}']
# Outputs:
#    comparison: system.Artifact
#    metrics: system.Metrics
#    model: system.Model
#    report: system.HTML
components:
  comp-compare:
    executorLabel: exec-compare
    inputDefinitions:
      artifacts:
        data:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        registry_uri:
          parameterType: STRING
        settings:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        comparison:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
  comp-condition-1:
    dag:
      tasks:
        condition-2:
          componentRef:
            name: comp-condition-2
          dependentTasks:
          - publish
          inputs:
            artifacts:
              pipelinechannel--compare-comparison:
                componentInputArtifact: pipelinechannel--compare-comparison
            parameters:
              pipelinechannel--canary_percent:
                componentInputParameter: pipelinechannel--canary_percent
              pipelinechannel--collector_url:
                componentInputParameter: pipelinechannel--collector_url
              pipelinechannel--compare-Output:
                componentInputParameter: pipelinechannel--compare-Output
              pipelinechannel--deploy_model:
                componentInputParameter: pipelinechannel--deploy_model
              pipelinechannel--namespace:
                componentInputParameter: pipelinechannel--namespace
              pipelinechannel--publish-Output:
                taskOutputParameter:
                  outputParameterKey: Output
                  producerTask: publish
              pipelinechannel--registry_uri:
                componentInputParameter: pipelinechannel--registry_uri
              pipelinechannel--runtime:
                componentInputParameter: pipelinechannel--runtime
              pipelinechannel--s3_secret:
                componentInputParameter: pipelinechannel--s3_secret
              pipelinechannel--service_name:
                componentInputParameter: pipelinechannel--service_name
              pipelinechannel--service_url:
                componentInputParameter: pipelinechannel--service_url
          taskInfo:
            name: deploying
          triggerPolicy:
            condition: inputs.parameter_values['pipelinechannel--deploy_model'] ==
              true
        publish:
          cachingOptions: {}
          componentRef:
            name: comp-publish
          inputs:
            artifacts:
              comparison:
                componentInputArtifact: pipelinechannel--compare-comparison
              model:
                componentInputArtifact: pipelinechannel--export-model
            parameters:
              code_revision:
                componentInputParameter: pipelinechannel--code_revision
              deploy_model:
                componentInputParameter: pipelinechannel--deploy_model
              registry_uri:
                componentInputParameter: pipelinechannel--registry_uri
          retryPolicy:
            backoffDuration: 20s
            backoffFactor: 2.0
            backoffMaxDuration: 3600s
            maxRetryCount: 2
          taskInfo:
            name: publish
    inputDefinitions:
      artifacts:
        pipelinechannel--compare-comparison:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        pipelinechannel--export-model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--canary_percent:
          parameterType: NUMBER_INTEGER
        pipelinechannel--code_revision:
          parameterType: STRING
        pipelinechannel--collector_url:
          parameterType: STRING
        pipelinechannel--compare-Output:
          parameterType: STRING
        pipelinechannel--deploy_model:
          parameterType: BOOLEAN
        pipelinechannel--namespace:
          parameterType: STRING
        pipelinechannel--registry_uri:
          parameterType: STRING
        pipelinechannel--runtime:
          parameterType: STRING
        pipelinechannel--s3_secret:
          parameterType: STRING
        pipelinechannel--service_name:
          parameterType: STRING
        pipelinechannel--service_url:
          parameterType: STRING
  comp-condition-2:
    dag:
      tasks:
        deploy:
          cachingOptions: {}
          componentRef:
            name: comp-deploy
          inputs:
            artifacts:
              comparison:
                componentInputArtifact: pipelinechannel--compare-comparison
            parameters:
              canary_percent:
                componentInputParameter: pipelinechannel--canary_percent
              collector_url:
                componentInputParameter: pipelinechannel--collector_url
              namespace:
                componentInputParameter: pipelinechannel--namespace
              registry_uri:
                componentInputParameter: pipelinechannel--registry_uri
              runtime:
                componentInputParameter: pipelinechannel--runtime
              s3_secret:
                componentInputParameter: pipelinechannel--s3_secret
              service_name:
                componentInputParameter: pipelinechannel--service_name
              service_url:
                componentInputParameter: pipelinechannel--service_url
              version:
                componentInputParameter: pipelinechannel--publish-Output
          taskInfo:
            name: deploy
    inputDefinitions:
      artifacts:
        pipelinechannel--compare-comparison:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--canary_percent:
          parameterType: NUMBER_INTEGER
        pipelinechannel--collector_url:
          parameterType: STRING
        pipelinechannel--compare-Output:
          parameterType: STRING
        pipelinechannel--deploy_model:
          parameterType: BOOLEAN
        pipelinechannel--namespace:
          parameterType: STRING
        pipelinechannel--publish-Output:
          parameterType: STRING
        pipelinechannel--registry_uri:
          parameterType: STRING
        pipelinechannel--runtime:
          parameterType: STRING
        pipelinechannel--s3_secret:
          parameterType: STRING
        pipelinechannel--service_name:
          parameterType: STRING
        pipelinechannel--service_url:
          parameterType: STRING
  comp-deploy:
    executorLabel: exec-deploy
    inputDefinitions:
      artifacts:
        comparison:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
      parameters:
        canary_percent:
          parameterType: NUMBER_INTEGER
        collector_url:
          parameterType: STRING
        namespace:
          parameterType: STRING
        registry_uri:
          parameterType: STRING
        runtime:
          parameterType: STRING
        s3_secret:
          parameterType: STRING
        service_name:
          parameterType: STRING
        service_url:
          parameterType: STRING
        version:
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-evaluate:
    executorLabel: exec-evaluate
    inputDefinitions:
      artifacts:
        data:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        settings:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        confusion:
          artifactType:
            schemaTitle: system.ClassificationMetrics
            schemaVersion: 0.0.1
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
  comp-export:
    executorLabel: exec-export
    inputDefinitions:
      artifacts:
        checkpoint:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        inheritance:
          parameterType: STRING
        settings:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
  comp-fetch:
    executorLabel: exec-fetch
    inputDefinitions:
      parameters:
        feedback_until:
          parameterType: NUMBER_DOUBLE
        feedback_uri:
          parameterType: STRING
        fingerprint:
          parameterType: STRING
        repository:
          parameterType: STRING
        revision:
          parameterType: STRING
        settings:
          parameterType: STRING
        uri:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        data:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-preprocess:
    executorLabel: exec-preprocess
    inputDefinitions:
      artifacts:
        data:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        settings:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-publish:
    executorLabel: exec-publish
    inputDefinitions:
      artifacts:
        comparison:
          artifactType:
            schemaTitle: system.Artifact
            schemaVersion: 0.0.1
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        code_revision:
          parameterType: STRING
        deploy_model:
          parameterType: BOOLEAN
        registry_uri:
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: STRING
  comp-survey:
    executorLabel: exec-survey
    inputDefinitions:
      parameters:
        feedback_uri:
          parameterType: STRING
        registry_uri:
          parameterType: STRING
        repository:
          parameterType: STRING
        revision:
          parameterType: STRING
        settings:
          parameterType: STRING
        uri:
          parameterType: STRING
    outputDefinitions:
      parameters:
        feedback_until:
          parameterType: NUMBER_DOUBLE
        fingerprint:
          parameterType: STRING
        inheritance:
          parameterType: STRING
  comp-train:
    executorLabel: exec-train
    inputDefinitions:
      artifacts:
        data:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
        prepared:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        gpu_count:
          parameterType: STRING
        settings:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        checkpoint:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
deploymentSpec:
  executors:
    exec-compare:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - compare
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef compare(\n    prepared: Input[Dataset],\n    data: Input[Dataset],\n\
          \    model: Input[Model],\n    metrics: Input[Metrics],\n    settings: str,\n\
          \    registry_uri: str,\n    comparison: Output[Artifact],\n) -> str:\n\
          \    from pathlib import Path\n\n    from textcnn import Classifier\n  \
          \  from textcnn.base.files import write_json\n    from textcnn.settings\
          \ import settings_from_json\n    from textcnn.workflows.stages import compare_stage\n\
          \    from textcnn_components import events\n    from textcnn_components.run_inputs\
          \ import with_gathered_files\n    from textcnn_serving.registry import Registry\n\
          \n    with events.step(\"compare\"):\n        registry = Registry(registry_uri)\n\
          \        current = registry.current()\n        old = registry.load(current)\
          \ if current else None\n        chosen = with_gathered_files(settings_from_json(settings),\
          \ Path(data.path))\n        result = compare_stage(Path(prepared.path),\
          \ old, Path(model.path), chosen, events.tell_of)\n        if withdrawn :=\
          \ registry.why_withdrawn(Classifier.load(model.path)):\n            result.verdict\
          \ = \"reject\"\n            result.reasons.insert(0, f\"{withdrawn}.\")\n\
          \        write_json(Path(comparison.path), result.as_dict())\n        comparison.metadata.update(\n\
          \            verdict=result.verdict,\n            macro_f1=result.new_macro_f1\
          \ or 0.0,\n            reasons=result.reasons,\n            old_version=current\
          \ or \"\",\n        )\n        figures = {name: x for name, x in metrics.metadata.items()\
          \ if isinstance(x, int | float)}\n        events.result(verdict=result.verdict,\
          \ reasons=result.reasons, metrics=figures)\n        return result.verdict\n\
          \n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 4.294967296
          resourceCpuRequest: '1'
          resourceMemoryRequest: 4Gi
    exec-deploy:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - deploy
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef deploy(\n    version: str,\n    comparison: Input[Artifact],\n\
          \    registry_uri: str,\n    service_name: str,\n    namespace: str,\n \
          \   runtime: str,\n    canary_percent: int,\n    s3_secret: str,\n    collector_url:\
          \ str,\n    service_url: str,\n) -> str:\n    from textcnn_components.events\
          \ import note, step\n    from textcnn_serving.kubernetes import rollout\n\
          \    from textcnn_serving.kubernetes.plan import Rollout\n    from textcnn_serving.registry\
          \ import Registry\n\n    with step(\"deploy\"):\n        plan = Rollout(\n\
          \            service_name, namespace, runtime, canary_percent, s3_secret,\
          \ collector_url, service_url\n        )\n        previous = comparison.metadata[\"\
          old_version\"] or None\n        deployed = rollout.deploy(Registry(registry_uri),\
          \ version, previous, plan)\n        note([deployed.sentence])\n        return\
          \ deployed.action\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-evaluate:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - evaluate
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef evaluate(\n    prepared: Input[Dataset],\n    data: Input[Dataset],\n\
          \    model: Input[Model],\n    settings: str,\n    metrics: Output[Metrics],\n\
          \    confusion: Output[ClassificationMetrics],\n    report: Output[HTML],\n\
          ) -> None:\n    import tempfile\n    from pathlib import Path\n\n    from\
          \ textcnn.base.files import write_bytes\n    from textcnn.evaluation.evaluate_outcome\
          \ import Evaluation\n    from textcnn.settings import settings_from_json\n\
          \    from textcnn.workflows.stages import evaluate_stage\n    from textcnn_components.events\
          \ import note, step\n    from textcnn_components.run_inputs import with_gathered_files\n\
          \n    with step(\"evaluate\"):\n        chosen = with_gathered_files(settings_from_json(settings),\
          \ Path(data.path))\n        with tempfile.TemporaryDirectory() as folder:\n\
          \            result = evaluate_stage(\n                Path(prepared.path),\
          \ Path(model.path), chosen, Path(folder), print\n            )\n       \
          \     write_bytes(Path(report.path), Path(folder, \"report.html\").read_bytes())\n\
          \        figures = result.headline()\n        figures |= {\n           \
          \ f\"baseline_{name}\": value for name, value in figures.get(\"baseline\"\
          , {}).items()\n        }\n        for name, value in figures.items():\n\
          \            if isinstance(value, int | float):\n                metrics.log_metric(name,\
          \ value)\n        note(result.notes)\n        if isinstance(result, Evaluation):\n\
          \            labels = result.metrics.labels\n            matrix = result.metrics.confusion\n\
          \            confusion.log_confusion_matrix(\n                [*labels,\
          \ \"(no label)\"], [*matrix, [0] * (len(labels) + 1)]\n            )\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 4.294967296
          resourceCpuRequest: '1'
          resourceMemoryRequest: 4Gi
    exec-export:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - export
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef export(\n    prepared: Input[Dataset],\n    checkpoint: Input[Model],\n\
          \    settings: str,\n    inheritance: str,\n    model: Output[Model],\n\
          ) -> None:\n    import json\n    from pathlib import Path\n\n    from textcnn.labels.inheritance\
          \ import Inheritance\n    from textcnn.settings import changed_settings,\
          \ settings_from_json\n    from textcnn.workflows.stages import export_stage\n\
          \    from textcnn_components.events import step, tell_of\n\n    with step(\"\
          export\"):\n        chosen = settings_from_json(settings)\n        if (\n\
          \            chosen.export.rules\n        ):  # This pod cannot read the\
          \ table, so its rules are in `inheritance`.\n            chosen = changed_settings(chosen,\
          \ export={\"rules\": None, \"keep_rules\": True})\n        exported = export_stage(\n\
          \            Path(prepared.path),\n            Path(checkpoint.path),\n\
          \            chosen,\n            Inheritance.from_dict(json.loads(inheritance)),\n\
          \            Path(model.path),\n            tell_of,\n        )\n      \
          \  model.metadata[\"version\"] = exported.version\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-fetch:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - fetch
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef fetch(\n    uri: str,\n    repository: str,\n    revision: str,\n\
          \    settings: str,\n    fingerprint: str,\n    feedback_uri: str,\n   \
          \ feedback_until: float,\n    data: Output[Dataset],\n) -> None:\n    from\
          \ pathlib import Path\n\n    from textcnn.errors import DataError\n    from\
          \ textcnn.settings import settings_from_json\n    from textcnn_components.events\
          \ import note, step\n    from textcnn_components.run_inputs import FeedbackSoFar,\
          \ gather\n    from textcnn_components.sources import Origin\n\n    with\
          \ step(\"fetch\"):\n        origin = Origin(repository, revision)\n    \
          \    chosen = settings_from_json(settings)\n        feedback = FeedbackSoFar(feedback_uri,\
          \ feedback_until)\n        fetched, notes = gather(uri, origin, chosen,\
          \ Path(data.path), feedback)\n        if fingerprint not in (\"\", fetched):\
          \  # The cache would file these rows under other ones.\n            raise\
          \ DataError(f\"{uri} changed while the run was starting. Run it again.\"\
          )\n        note(notes)\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-preprocess:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - preprocess
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef preprocess(data: Input[Dataset], settings: str, prepared: Output[Dataset])\
          \ -> None:\n    from pathlib import Path\n\n    from textcnn.settings import\
          \ settings_from_json\n    from textcnn.workflows.stages import split_stage\n\
          \    from textcnn_components.events import note, step\n\n    with step(\"\
          preprocess\"):\n        note(split_stage(Path(data.path), settings_from_json(settings),\
          \ Path(prepared.path)))\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-publish:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - publish
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef publish(\n    model: Input[Model],\n    comparison: Input[Artifact],\n\
          \    registry_uri: str,\n    deploy_model: bool,\n    code_revision: str,\
          \  # with a + after it if there were uncommitted changes\n) -> str:\n  \
          \  from textcnn import Classifier, Comparison\n    from textcnn.base.git\
          \ import Commit\n    from textcnn_components.events import result, step\n\
          \    from textcnn_serving.registry import Registry\n\n    with step(\"publish\"\
          ):\n        judged = comparison.metadata\n        classifier = Classifier.load(model.path)\n\
          \        gate = Comparison(\n            judged[\"verdict\"], list(judged[\"\
          reasons\"]), new_macro_f1=judged[\"macro_f1\"]\n        )\n        fetched\
          \ = classifier.file.record.provenance.origin.data_revision or \"\"\n   \
          \     revision = fetched.removeprefix(\"git:\") if fetched.startswith(\"\
          git:\") else code_revision\n        commit = Commit(revision.rstrip(\"+\"\
          ), revision.endswith(\"+\")) if revision else None\n        (registry :=\
          \ Registry(registry_uri)).add(classifier, gate, commit)\n        if not\
          \ deploy_model:\n            registry.move(classifier.version, judged[\"\
          old_version\"] or None, \"publish\")\n        result(published=classifier.version)\n\
          \        return classifier.version\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-survey:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - survey
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef survey(\n    uri: str, repository: str, revision: str, settings:\
          \ str, feedback_uri: str, registry_uri: str\n) -> NamedTuple(\"Outputs\"\
          , [(\"fingerprint\", str), (\"inheritance\", str), (\"feedback_until\",\
          \ float)]):  # type: ignore[valid-type]\n    import json\n    import tempfile\n\
          \    from pathlib import Path\n\n    from textcnn.data.side_tables.rules\
          \ import read_rules\n    from textcnn.data.source import Source\n    from\
          \ textcnn.labels.inheritance import Inheritance\n    from textcnn.settings\
          \ import settings_from_json\n    from textcnn_components.events import step\n\
          \    from textcnn_components.run_inputs import FeedbackSoFar, gather\n \
          \   from textcnn_components.sources import Origin\n    from textcnn_serving.registry\
          \ import Registry\n\n    with step(\"survey\"), tempfile.TemporaryDirectory(prefix=\"\
          textcnn-\") as folder:\n        origin = Origin(repository, revision)\n\
          \        chosen = settings_from_json(settings)\n        feedback = FeedbackSoFar.in_log(feedback_uri)\n\
          \        fingerprint, _ = gather(uri, origin, chosen, Path(folder), feedback)\n\
          \        inheritance = Registry(registry_uri).inheritance()\n        if\
          \ chosen.export.rules:\n            table, _ = origin.copy(chosen.export.rules,\
          \ Path(folder, \"rules\"))\n            inheritance = Inheritance(\n   \
          \             inheritance.targets, tuple(read_rules(Source(table, title=table.name)).values())\n\
          \            )\n        return fingerprint, json.dumps(inheritance.as_dict(),\
          \ ensure_ascii=False), feedback.until\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-train:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - train
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef train(\n    prepared: Input[Dataset],\n    data: Input[Dataset],\n\
          \    settings: str,\n    gpu_count: str,\n    checkpoint: Output[Model],\n\
          ) -> None:\n    from pathlib import Path\n\n    from textcnn.settings import\
          \ settings_from_json\n    from textcnn.workflows.stages import train_stage\n\
          \    from textcnn_components.events import step\n    from textcnn_components.run_inputs\
          \ import with_gathered_files\n\n    with step(\"train\"):\n        chosen\
          \ = with_gathered_files(settings_from_json(settings), Path(data.path))\n\
          \        if gpu_count != \"0\":  # Fail, rather than hold a GPU and train\
          \ beside it on the CPU.\n            chosen = chosen.model_copy(\n     \
          \           update={\"train\": chosen.train.model_copy(update={\"device\"\
          : \"cuda\"})}\n            )\n        train_stage(Path(prepared.path), chosen,\
          \ Path(checkpoint.path), print)\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          accelerator:
            resourceCount: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            resourceType: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
          cpuRequest: 2.0
          memoryRequest: 4.294967296
          resourceCpuRequest: '2'
          resourceMemoryRequest: 4Gi
pipelineInfo:
  description: Train, evaluate and compare; publish and deploy a model that is promoted.
  name: textcnn-training
root:
  dag:
    outputs:
      artifacts:
        comparison:
          artifactSelectors:
          - outputArtifactKey: comparison
            producerSubtask: compare
        metrics:
          artifactSelectors:
          - outputArtifactKey: metrics
            producerSubtask: evaluate
        model:
          artifactSelectors:
          - outputArtifactKey: model
            producerSubtask: export
        report:
          artifactSelectors:
          - outputArtifactKey: report
            producerSubtask: evaluate
    tasks:
      compare:
        cachingOptions: {}
        componentRef:
          name: comp-compare
        dependentTasks:
        - evaluate
        - export
        - fetch
        - preprocess
        inputs:
          artifacts:
            data:
              taskOutputArtifact:
                outputArtifactKey: data
                producerTask: fetch
            metrics:
              taskOutputArtifact:
                outputArtifactKey: metrics
                producerTask: evaluate
            model:
              taskOutputArtifact:
                outputArtifactKey: model
                producerTask: export
            prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: preprocess
          parameters:
            registry_uri:
              componentInputParameter: registry_uri
            settings:
              componentInputParameter: settings
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: compare
      condition-1:
        componentRef:
          name: comp-condition-1
        dependentTasks:
        - compare
        - export
        inputs:
          artifacts:
            pipelinechannel--compare-comparison:
              taskOutputArtifact:
                outputArtifactKey: comparison
                producerTask: compare
            pipelinechannel--export-model:
              taskOutputArtifact:
                outputArtifactKey: model
                producerTask: export
          parameters:
            pipelinechannel--canary_percent:
              componentInputParameter: canary_percent
            pipelinechannel--code_revision:
              componentInputParameter: code_revision
            pipelinechannel--collector_url:
              componentInputParameter: collector_url
            pipelinechannel--compare-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: compare
            pipelinechannel--deploy_model:
              componentInputParameter: deploy_model
            pipelinechannel--namespace:
              componentInputParameter: namespace
            pipelinechannel--registry_uri:
              componentInputParameter: registry_uri
            pipelinechannel--runtime:
              componentInputParameter: runtime
            pipelinechannel--s3_secret:
              componentInputParameter: s3_secret
            pipelinechannel--service_name:
              componentInputParameter: service_name
            pipelinechannel--service_url:
              componentInputParameter: service_url
        taskInfo:
          name: promoted
        triggerPolicy:
          condition: inputs.parameter_values['pipelinechannel--compare-Output'] ==
            'promote'
      evaluate:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-evaluate
        dependentTasks:
        - export
        - fetch
        - preprocess
        inputs:
          artifacts:
            data:
              taskOutputArtifact:
                outputArtifactKey: data
                producerTask: fetch
            model:
              taskOutputArtifact:
                outputArtifactKey: model
                producerTask: export
            prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: preprocess
          parameters:
            settings:
              componentInputParameter: settings
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: evaluate
      export:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-export
        dependentTasks:
        - preprocess
        - survey
        - train
        inputs:
          artifacts:
            checkpoint:
              taskOutputArtifact:
                outputArtifactKey: checkpoint
                producerTask: train
            prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: preprocess
          parameters:
            inheritance:
              taskOutputParameter:
                outputParameterKey: inheritance
                producerTask: survey
            settings:
              componentInputParameter: settings
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: export
      fetch:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-fetch
        dependentTasks:
        - survey
        inputs:
          parameters:
            feedback_until:
              taskOutputParameter:
                outputParameterKey: feedback_until
                producerTask: survey
            feedback_uri:
              componentInputParameter: feedback_uri
            fingerprint:
              taskOutputParameter:
                outputParameterKey: fingerprint
                producerTask: survey
            repository:
              componentInputParameter: data_repository
            revision:
              componentInputParameter: data_revision
            settings:
              componentInputParameter: settings
            uri:
              componentInputParameter: data_uri
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: fetch
      preprocess:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-preprocess
        dependentTasks:
        - fetch
        inputs:
          artifacts:
            data:
              taskOutputArtifact:
                outputArtifactKey: data
                producerTask: fetch
          parameters:
            settings:
              componentInputParameter: settings
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: preprocess
      survey:
        cachingOptions: {}
        componentRef:
          name: comp-survey
        inputs:
          parameters:
            feedback_uri:
              componentInputParameter: feedback_uri
            registry_uri:
              componentInputParameter: registry_uri
            repository:
              componentInputParameter: data_repository
            revision:
              componentInputParameter: data_revision
            settings:
              componentInputParameter: settings
            uri:
              componentInputParameter: data_uri
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: survey
      train:
        cachingOptions:
          enableCache: true
        componentRef:
          name: comp-train
        dependentTasks:
        - fetch
        - preprocess
        inputs:
          artifacts:
            data:
              taskOutputArtifact:
                outputArtifactKey: data
                producerTask: fetch
            prepared:
              taskOutputArtifact:
                outputArtifactKey: prepared
                producerTask: preprocess
          parameters:
            accelerator_count:
              runtimeValue:
                constant: '{{$.inputs.parameters[''pipelinechannel--gpu_count'']}}'
            accelerator_type:
              runtimeValue:
                constant: '{{$.inputs.parameters[''pipelinechannel--gpu_type'']}}'
            gpu_count:
              componentInputParameter: gpu_count
            pipelinechannel--gpu_count:
              componentInputParameter: gpu_count
            pipelinechannel--gpu_type:
              componentInputParameter: gpu_type
            settings:
              componentInputParameter: settings
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: train
  inputDefinitions:
    parameters:
      canary_percent:
        defaultValue: 0.0
        isOptional: true
        parameterType: NUMBER_INTEGER
      code_revision:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      collector_url:
        defaultValue: http://textcnn-collector:8090
        isOptional: true
        parameterType: STRING
      data_repository:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      data_revision:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      data_uri:
        defaultValue: demo
        isOptional: true
        parameterType: STRING
      deploy_model:
        defaultValue: true
        isOptional: true
        parameterType: BOOLEAN
      feedback_uri:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      gpu_count:
        defaultValue: '0'
        isOptional: true
        parameterType: STRING
      gpu_toleration:
        defaultValue:
          effect: NoSchedule
          key: nvidia.com/gpu
          operator: Exists
        isOptional: true
        parameterType: STRUCT
      gpu_type:
        defaultValue: nvidia.com/gpu
        isOptional: true
        parameterType: STRING
      namespace:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      registry_uri:
        defaultValue: pvc://textcnn/registry
        isOptional: true
        parameterType: STRING
      runtime:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      s3_secret:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      service_name:
        defaultValue: textcnn
        isOptional: true
        parameterType: STRING
      service_url:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      settings:
        defaultValue: '{}'
        isOptional: true
        parameterType: STRING
  outputDefinitions:
    artifacts:
      comparison:
        artifactType:
          schemaTitle: system.Artifact
          schemaVersion: 0.0.1
      metrics:
        artifactType:
          schemaTitle: system.Metrics
          schemaVersion: 0.0.1
      model:
        artifactType:
          schemaTitle: system.Model
          schemaVersion: 0.0.1
      report:
        artifactType:
          schemaTitle: system.HTML
          schemaVersion: 0.0.1
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-compare:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          pvcMount:
          - constant: textcnn
            mountPath: /mnt/pvc/textcnn
            pvcNameParameter:
              runtimeValue:
                constant: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-deploy:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          pvcMount:
          - constant: textcnn
            mountPath: /mnt/pvc/textcnn
            pvcNameParameter:
              runtimeValue:
                constant: textcnn
          secretAsEnv:
          - keyToEnv:
            - envVar: TEXTCNN_API_KEY
              secretKey: TEXTCNN_API_KEY
            optional: true
            secretName: textcnn-keys
            secretNameParameter:
              runtimeValue:
                constant: textcnn-keys
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-evaluate:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-export:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-fetch:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          pvcMount:
          - constant: textcnn
            mountPath: /mnt/pvc/textcnn
            pvcNameParameter:
              runtimeValue:
                constant: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-preprocess:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-publish:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          pvcMount:
          - constant: textcnn
            mountPath: /mnt/pvc/textcnn
            pvcNameParameter:
              runtimeValue:
                constant: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-survey:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          pvcMount:
          - constant: textcnn
            mountPath: /mnt/pvc/textcnn
            pvcNameParameter:
              runtimeValue:
                constant: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-train:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
          tolerations:
          - tolerationJson:
              componentInputParameter: gpu_toleration
