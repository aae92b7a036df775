# PIPELINE DEFINITION
# Name: textcnn-monitoring
# Description: Test the traffic log against the models that served it, and update the dashboard.
# Inputs:
#    model_uri: str [Default: 'pvc://textcnn/registry']
#    settings: str [Default: '{"drift": {"last_days": 14}}']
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
          ) -> str:\n    import os\n    from pathlib import Path\n\n    from textcnn.http.keys\
          \ import NOTIFY_VARIABLE\n    from textcnn.settings import settings_from_json\n\
          \    from textcnn_components.events import note, result, step\n    from\
          \ textcnn_monitoring.models import Models\n    from textcnn_monitoring.stage\
          \ import Outputs, drift_stage\n    from textcnn_serving.catalogue import\
          \ load_model\n    from textcnn_serving.storage import local_folder\n\n \
          \   with step(\"watch\"):\n        classifier, registry = load_model(model_uri)\n\
          \        models = Models(classifier)\n        if registry:\n           \
          \ models = Models(classifier, registry.find, rollback=registry.pointer().rollback)\n\
          \        urls = os.environ.get(NOTIFY_VARIABLE, \"\").split()\n        outputs\
          \ = Outputs(Path(report.path), local_folder(workspace_uri), notify=urls)\n\
          \        remarks: list[str] = []\n        chosen = settings_from_json(settings)\n\
          \        summary = drift_stage(models, local_folder(traffic_uri), chosen,\
          \ outputs, remarks)\n        note(remarks)\n        result(verdict=summary.health.said.en,\
          \ health=summary.as_dict()[\"health\"])\n        summary.check_delivery()\n\
          \        for name, reading in summary.present.signals.items():\n       \
          \     metrics.log_metric(name, reading.value)\n        return summary.health.said.en\n\
          \n"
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
        retryPolicy:
          backoffDuration: 20s
          backoffFactor: 2.0
          backoffMaxDuration: 3600s
          maxRetryCount: 2
        taskInfo:
          name: watch
  inputDefinitions:
    parameters:
      model_uri:
        defaultValue: pvc://textcnn/registry
        isOptional: true
        parameterType: STRING
      settings:
        defaultValue: '{"drift": {"last_days": 14}}'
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
            - envVar: TEXTCNN_NOTIFY
              secretKey: TEXTCNN_NOTIFY
            optional: true
            secretName: textcnn-keys
            secretNameParameter:
              runtimeValue:
                constant: textcnn-keys
          securityContext:
            runAsNonRoot: true
            runAsUser: '10001'
