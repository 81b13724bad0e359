nncv_plugin(onednn onednn.cpp)
target_link_libraries(nncv_plugin_onednn PRIVATE DNNL::dnnl ${OpenMP_CXX_LIBRARIES})
# No flag asks for this one, so it comes with every program that can run a model.
add_dependencies(nncv nncv_plugin_onednn)
