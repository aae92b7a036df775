# PIPELINE DEFINITION
# Name: textcnn-monitoring
# Description: Test the traffic log against the models that served it, and update the dashboard.
# Inputs:
#    model_uri: str [Default: 'pvc://textcnn/registry']
#    settings: str [Default: '{"drift": {"by": "day", "last_days": 1}}']
#    traffic_uri: str [Default: 'pvc://textcnn/traffic']
#    workspace_uri: str [Default: 'pvc://textcnn/workspace']
# Outputs:
#    Output: str
components:
  comp-watch:
    executorLabel: exec-watch
    inputDefinitions:
      parameters:
        model_uri:
          parameterType: STRING
        settings:
          parameterType: STRING
        traffic_uri:
          parameterType: STRING
        workspace_uri:
          parameterType: STRING
    outputDefinitions:
      artifacts:
        metrics:
          artifactType:
            schemaTitle: system.Metrics
            schemaVersion: 0.0.1
        report:
          artifactType:
            schemaTitle: system.HTML
            schemaVersion: 0.0.1
      parameters:
        Output:
          parameterType: STRING
deploymentSpec:
  executors:
    exec-watch:
      container:
        args:
        - --executor_input
        - '{{$}}'
        - --function_to_execute
        - watch
        - --disable_artifact_previews
        command:
        - sh
        - -ec
        - 'program_path=$(mktemp -d)


          printf "%s" "$0" > "$program_path/ephemeral_component.py"

          _KFP_RUNTIME=true python3 -m kfp.dsl.executor_main                         --component_module_path                         "$program_path/ephemeral_component.py"                         "$@"

          '
        - "\nimport kfp\nfrom kfp import dsl\nfrom kfp.dsl import *\nfrom typing import\
          \ *\n\ndef watch(\n    model_uri: str,\n    traffic_uri: str,\n    workspace_uri:\
          \ str,\n    settings: str,\n    metrics: Output[Metrics],\n    report: Output[HTML],\n\
          ) -> str:\n    from pathlib import Path\n\n    from textcnn.settings import\
          \ settings_from_json\n    from textcnn_components.events import step\n \
          \   from textcnn_monitoring.models import Models\n    from textcnn_monitoring.stage\
          \ import Outputs, drift_stage\n    from textcnn_serving.catalogue import\
          \ load_model\n    from textcnn_serving.storage import local_folder\n\n \
          \   with step(\"watch\"):\n        classifier, registry = load_model(model_uri)\n\
          \        models = Models(classifier, *([registry.find] if registry else\
          \ []))\n        traffic, workspace = local_folder(traffic_uri), local_folder(workspace_uri)\n\
          \        summary = drift_stage(\n            models, traffic, settings_from_json(settings),\
          \ Outputs(Path(report.path), workspace), []\n        )\n        for name,\
          \ reading in summary.newest.entry.signals.items():\n            metrics.log_metric(name,\
          \ reading.value)\n        return summary.newest.entry.verdict\n\n"
        image: textcnn-pipeline:0.3.0
        resources:
          cpuRequest: 1.0
          memoryRequest: 2.147483648
          resourceCpuRequest: '1'
          resourceMemoryRequest: 2Gi
pipelineInfo:
  description: Test the traffic log against the models that served it, and update
    the dashboard.
  name: textcnn-monitoring
root:
  dag:
    outputs:
      parameters:
        Output:
          valueFromParameter:
            outputParameterKey: Output
            producerSubtask: watch
    tasks:
      watch:
        cachingOptions: {}
        componentRef:
          name: comp-watch
        inputs:
          parameters:
            model_uri:
              componentInputParameter: model_uri
            settings:
              componentInputParameter: settings
            traffic_uri:
              componentInputParameter: traffic_uri
            workspace_uri:
              componentInputParameter: workspace_uri
        taskInfo:
          name: watch
  inputDefinitions:
    parameters:
      model_uri:
        defaultValue: pvc://textcnn/registry
        isOptional: true
        parameterType: STRING
      settings:
        defaultValue: '{"drift": {"by": "day", "last_days": 1}}'
        isOptional: true
        parameterType: STRING
      traffic_uri:
        defaultValue: pvc://textcnn/traffic
        isOptional: true
        parameterType: STRING
      workspace_uri:
        defaultValue: pvc://textcnn/workspace
        isOptional: true
        parameterType: STRING
  outputDefinitions:
    parameters:
      Output:
        parameterType: STRING
schemaVersion: 2.1.0
sdkVersion: kfp-2.18.2
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        exec-watch:
          pvcMount:
          - constant: textcnn
            mountPath: /mnt/pvc/textcnn
            pvcNameParameter:
              runtimeValue:
                constant: textcnn
