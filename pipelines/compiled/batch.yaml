# PIPELINE DEFINITION
# Name: textcnn-batch
# Description: Predict for every row of a file, and write the answers in its order.
# Inputs:
#    data_repository: str [Default: '']
#    data_revision: str [Default: '']
#    data_uri: str
#    model_uri: str [Default: 'pvc://textcnn/registry']
#    more_data_settings: dict [Default: {}]
#    output_uri: str
#    separator: str [Default: '']
#    shard_rows: int [Default: 200000.0]
#    sheet: str [Default: '']
#    text_column: str [Default: '']
# Outputs:
#    Output: int
components:
  comp-for-loop-1:
    dag:
      outputs:
        artifacts:
          pipelinechannel--score-scored:
            artifactSelectors:
            - outputArtifactKey: scored
              producerSubtask: score
      tasks:
        score:
          cachingOptions:
            enableCache: true
          componentRef:
            name: comp-score
          inputs:
            artifacts:
              model:
                componentInputArtifact: pipelinechannel--pin-model-model
              shards:
                componentInputArtifact: pipelinechannel--shard-shards
            parameters:
              name:
                componentInputParameter: pipelinechannel--shard-Output-loop-item
          retryPolicy:
            backoffDuration: 20s
            backoffFactor: 2.0
            backoffMaxDuration: 3600s
            maxRetryCount: 2
          taskInfo:
            name: score
    inputDefinitions:
      artifacts:
        pipelinechannel--pin-model-model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        pipelinechannel--shard-shards:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        pipelinechannel--shard-Output:
          parameterType: LIST
        pipelinechannel--shard-Output-loop-item:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        pipelinechannel--score-scored:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isArtifactList: true
  comp-join:
    executorLabel: exec-join
    inputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        scored:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
          isArtifactList: true
        shards:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        more_settings:
          parameterType: STRUCT
        output_uri:
          parameterType: STRING
        repository:
          parameterType: STRING
        revision:
          parameterType: STRING
        separator:
          parameterType: STRING
        sheet:
          parameterType: STRING
        text_column:
          parameterType: STRING
        uri:
          parameterType: STRING
    outputDefinitions:
      parameters:
        Output:
          parameterType: NUMBER_INTEGER
  comp-pin-model:
    executorLabel: exec-pin-model
    inputDefinitions:
      parameters:
        model_uri:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
  comp-score:
    executorLabel: exec-score
    inputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
        shards:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        name:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        scored:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
  comp-shard:
    executorLabel: exec-shard
    inputDefinitions:
      artifacts:
        model:
          artifactType:
            schemaTitle: system.Model
            schemaVersion: 0.0.1
      parameters:
        more_settings:
          parameterType: STRUCT
        repository:
          parameterType: STRING
        revision:
          parameterType: STRING
        separator:
          parameterType: STRING
        shard_rows:
          parameterType: NUMBER_INTEGER
        sheet:
          parameterType: STRING
        text_column:
          parameterType: STRING
        uri:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        shards:
          artifactType:
            schemaTitle: system.Dataset
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: LIST
deploymentSpec:
  executors:
    exec-join:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - join
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef join(\n    model: Input[Model],\n    shards: Input[Dataset],\n\
          \    scored: Input[list[Dataset]],\n    uri: str,\n    repository: str,\n\
          \    revision: str,\n    text_column: str,\n    sheet: str,\n    separator:\
          \ str,\n    more_settings: dict,  # type: ignore[type-arg]\n    output_uri:\
          \ str,\n) -> int:\n    from pathlib import Path\n\n    from textcnn.base.file_kinds\
          \ import FileKind\n    from textcnn.settings import DataSettings\n    from\
          \ textcnn.workflows.sharding import join_shards\n    from textcnn_components.events\
          \ import note, result, step\n    from textcnn_components.sources import\
          \ Origin, borrowed\n    from textcnn_serving import storage\n\n    with\
          \ step(\"join\"):\n        reading = DataSettings(\n            text=text_column\
          \ or None,\n            sheet=sheet or None,\n            separator=separator\
          \ or None,\n            **more_settings,\n        )\n        with (\n  \
          \          borrowed(uri, Origin(repository, revision), reading, shares_options=True)\
          \ as (\n                source,\n                _,\n            ),\n  \
          \          storage.output_path(output_uri, FileKind.TABLE, uri) as output,\n\
          \        ):\n            folders = [Path(part.path) for part in scored]\n\
          \            joined = join_shards(Path(model.path), source, Path(shards.path),\
          \ folders, output)\n        note(joined.notes)\n        result(rows=joined.rows)\n\
          \        return joined.rows\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-pin-model:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - pin_model
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef pin_model(model_uri: str, model: Output[Model]) -> None:\n  \
          \  from textcnn_components.events import step\n    from textcnn_serving.catalogue\
          \ import load_model\n\n    with step(\"pin-model\"):\n        load_model(model_uri)[0].save(model.path)\n\
          \n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-score:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - score
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef score(model: Input[Model], shards: Input[Dataset], name: str,\
          \ scored: Output[Dataset]) -> None:\n    from pathlib import Path\n\n  \
          \  from textcnn.workflows.sharding import score_shard\n    from textcnn_components.events\
          \ import step\n\n    with step(\"score\"):\n        score_shard(Path(model.path),\
          \ Path(shards.path, name), Path(scored.path))\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
    exec-shard:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - shard
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef shard(\n    model: Input[Model],\n    uri: str,\n    repository:\
          \ str,\n    revision: str,\n    text_column: str,\n    sheet: str,\n   \
          \ separator: str,\n    more_settings: dict,  # type: ignore[type-arg]\n\
          \    shard_rows: int,\n    shards: Output[Dataset],\n) -> list[str]:\n \
          \   from pathlib import Path\n\n    from textcnn.settings import DataSettings\n\
          \    from textcnn.workflows.sharding import write_shards\n    from textcnn_components.events\
          \ import step\n    from textcnn_components.sources import Origin, borrowed\n\
          \n    with step(\"shard\"):\n        reading = DataSettings(\n         \
          \   text=text_column or None,\n            sheet=sheet or None,\n      \
          \      separator=separator or None,\n            **more_settings,\n    \
          \    )\n        with borrowed(uri, Origin(repository, revision), reading,\
          \ shares_options=True) as (\n            source,\n            _,\n     \
          \   ):\n            return write_shards(Path(model.path), source, shard_rows,\
          \ Path(shards.path))\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
pipelineInfo:
  description: Predict for every row of a file, and write the answers in its order.
  name: textcnn-batch
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: join
    tasks:
      for-loop-1:
        componentRef:
          name: comp-for-loop-1
        dependentTasks:
        - pin-model
        - shard
        inputs:
          artifacts:
            pipelinechannel--pin-model-model:
              taskOutputArtifact:
                outputArtifactKey: model
                producerTask: pin-model
            pipelinechannel--shard-shards:
              taskOutputArtifact:
                outputArtifactKey: shards
                producerTask: shard
          parameters:
            pipelinechannel--shard-Output:
              taskOutputParameter:
                outputParameterKey: Output
                producerTask: shard
        iteratorPolicy:
          parallelismLimit: 8
        parameterIterator:
          itemInput: pipelinechannel--shard-Output-loop-item
          items:
            inputParameter: pipelinechannel--shard-Output
        taskInfo:
          name: for-loop-1
      join:
        cachingOptions: {}
        componentRef:
          name: comp-join
        dependentTasks:
        - for-loop-1
        - pin-model
        - shard
        inputs:
          artifacts:
            model:
              taskOutputArtifact:
                outputArtifactKey: model
                producerTask: pin-model
            scored:
              taskOutputArtifact:
                outputArtifactKey: pipelinechannel--score-scored
                producerTask: for-loop-1
            shards:
              taskOutputArtifact:
                outputArtifactKey: shards
                producerTask: shard
          parameters:
            more_settings:
              componentInputParameter: more_data_settings
            output_uri:
              componentInputParameter: output_uri
            repository:
              componentInputParameter: data_repository
            revision:
              componentInputParameter: data_revision
            separator:
              componentInputParameter: separator
            sheet:
              componentInputParameter: sheet
            text_column:
              componentInputParameter: text_column
            uri:
              componentInputParameter: data_uri
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: join
      pin-model:
        cachingOptions: {}
        componentRef:
          name: comp-pin-model
        inputs:
          parameters:
            model_uri:
              componentInputParameter: model_uri
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: pin-model
      shard:
        cachingOptions: {}
        componentRef:
          name: comp-shard
        dependentTasks:
        - pin-model
        inputs:
          artifacts:
            model:
              taskOutputArtifact:
                outputArtifactKey: model
                producerTask: pin-model
          parameters:
            more_settings:
              componentInputParameter: more_data_settings
            repository:
              componentInputParameter: data_repository
            revision:
              componentInputParameter: data_revision
            separator:
              componentInputParameter: separator
            shard_rows:
              componentInputParameter: shard_rows
            sheet:
              componentInputParameter: sheet
            text_column:
              componentInputParameter: text_column
            uri:
              componentInputParameter: data_uri
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: shard
  inputDefinitions:
    parameters:
      data_repository:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      data_revision:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      data_uri:
        parameterType: STRING
      model_uri:
        defaultValue: pvc://textcnn/registry
        isOptional: true
        parameterType: STRING
      more_data_settings:
        defaultValue: {}
        isOptional: true
        parameterType: STRUCT
      output_uri:
        parameterType: STRING
      separator:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      shard_rows:
        defaultValue: 200000.0
        isOptional: true
        parameterType: NUMBER_INTEGER
      sheet:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
      text_column:
        defaultValue: ''
        isOptional: true
        parameterType: STRING
  outputDefinitions:
    parameters:
      Output:
        parameterType: NUMBER_INTEGER
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-join:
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
        exec-pin-model:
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
        exec-score:
          podMetadata:
            labels:
              textcnn/client-of: textcnn
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
        exec-shard:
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
