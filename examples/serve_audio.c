// Runs a SavedModel on the bytes of an audio file, with no Python, and prints its float output.
//
//   serve_audio libtensorflow_io.so MODEL_FOLDER INPUT_OP OUTPUT_OP AUDIO_FILE
//
// docs/audio.md shows how to build it, and how to find the names of the two ops.

#include <stdio.h>
#include <stdlib.h>

#include "tensorflow/c/c_api.h"

static void require(int condition, const char* what, const char* why) {
  if (condition) return;
  fprintf(stderr, "%s: %s\n", what, why);
  exit(1);
}

static void check(TF_Status* status, const char* what) {
  require(TF_GetCode(status) == TF_OK, what, TF_Message(status));
}

static TF_Output find(TF_Graph* graph, const char* name) {
  TF_Output output = {TF_GraphOperationByName(graph, name), 0};
  require(output.oper != NULL, name, "the model has no such op");
  return output;
}

// Appends a file to an initialised string.
static void read_file(const char* path, TF_TString* contents) {
  FILE* file = fopen(path, "rb");
  require(file != NULL, path, "cannot open it");
  char piece[1 << 16];
  for (size_t size; (size = fread(piece, 1, sizeof piece, file)) > 0;) {
    TF_TString_AppendN(contents, piece, size);
  }
  require(!ferror(file), path, "cannot read it");
  fclose(file);
}

int main(int count, char** arguments) {
  require(count == 6, "usage", "serve_audio LIBRARY MODEL_FOLDER INPUT_OP OUTPUT_OP AUDIO_FILE");
  TF_Status* status = TF_NewStatus();

  // This registers the ops, so it comes before the model is loaded.
  TF_Library* library = TF_LoadLibrary(arguments[1], status);
  check(status, arguments[1]);

  const char* tag = "serve";
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session =
      TF_LoadSessionFromSavedModel(options, NULL, arguments[2], &tag, 1, graph, NULL, status);
  check(status, arguments[2]);
  const TF_Output input = find(graph, arguments[3]), output = find(graph, arguments[4]);

  TF_Tensor* contents = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_TString_Init(TF_TensorData(contents));
  read_file(arguments[5], TF_TensorData(contents));

  TF_Tensor* result = NULL;
  TF_SessionRun(session, NULL, &input, &contents, 1, &output, &result, 1, NULL, 0, NULL, status);
  check(status, arguments[5]);
  require(TF_TensorType(result) == TF_FLOAT, arguments[4], "its output is not float32");
  const float* values = TF_TensorData(result);
  for (int64_t i = 0; i < TF_TensorElementCount(result); ++i) printf("%.9g\n", values[i]);

  TF_DeleteTensor(result);
  TF_TString_Dealloc(TF_TensorData(contents));
  TF_DeleteTensor(contents);
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteLibraryHandle(library);
  TF_DeleteStatus(status);
  return 0;
}
